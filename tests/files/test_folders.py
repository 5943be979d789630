"""Folders of parts as targets."""

import datetime as dt
import random
import resource
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from tests.support.files import column, parts, read, tree, write


@pytest.mark.parametrize("threads", [1, 2])
def test_parts_keep_to_a_number_of_rows(bowshot, tmp_path, threads):
    write(tmp_path / "in.parquet", n=list(range(1000)))
    report = bowshot.copy("in.parquet", "out", "--file-max-rows", 300, "--threads", threads)
    files = parts(tmp_path / "out")
    assert [pq.read_metadata(file).num_rows for file in files] == [300, 300, 300, 100]
    assert column(tmp_path / "out", "n") == list(range(1000))
    size = sum(file.stat().st_size for file in files)
    assert report["counts"] == {"bytes written": size, "files written": 4}
    assert list(tree(tmp_path / "out")) == ["_SUCCESS", *(file.name for file in files)]


@pytest.mark.parametrize("extension", ["parquet", "csv", "json", "jsonl.gz"])
def test_parts_keep_to_a_size(bowshot, tmp_path, extension):
    table = pa.table({"n": np.random.default_rng(2).integers(0, 2**60, 100_000)})
    write(tmp_path / "in.parquet", table)
    bowshot.copy("in.parquet", f"out.{extension}/", "--file-max-bytes", "100kB", "--verify")
    sizes = [file.stat().st_size for file in parts(tmp_path / f"out.{extension}", extension)]
    assert max(sizes) <= 100_000
    assert min(sizes[:-1]) > 70_000
    assert read(bowshot, f"out.{extension}").equals(table)


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_F8_partition_values_read_back_unchanged(bowshot, tmp_path, extension):
    values = ["in/out", "50%", "%41", "k=v", "", None, "..", " a+b ", "é日本", "a\nb\0", "NULL"]
    values += ["__HIVE_DEFAULT_PARTITION__", "*?[", "007"]
    write(tmp_path / "in.parquet", k=values, n=list(range(len(values))))
    bowshot.copy("in.parquet", "out/", "--partition-by", "k", "--format", extension, "--verify")
    assert [file.parent.parent.name for file in parts(tmp_path / "out", extension)] == ["out"] * 14
    assert read(bowshot, "out").sort_by("n")["k"].to_pylist() == values
    if extension == "parquet":
        query = f"select k from '{tmp_path}/out/**/*.parquet' order by n"
        assert [value for (value,) in duckdb.sql(query).fetchall()] == values


def test_partition_columns_keep_their_types_and_places(bowshot, tmp_path):
    keys = {
        "text": ["1", "2"],
        "small": pa.array([-1, None], pa.int16()),
        "price": pa.array([Decimal("1.50"), Decimal("2.00")], pa.decimal128(5, 2)),
        "at": pa.array([0, 1_500], pa.timestamp("ms", "UTC")),
        "_flag": [True, False],
        "real": [0.0, -0.0],
        "bytes": [b"\0/", b""],
        "uid": pa.array([uuid.uuid4().bytes, None], pa.uuid()),
        "nothing": pa.nulls(2),
    }
    table = pa.table(keys).add_column(2, "n", [[1, 2]])
    write(tmp_path / "in.parquet", table)
    bowshot.copy("in.parquet", "out/", "--partition-by", ",".join(keys), "--verify")
    assert read(bowshot, "out").equals(table)
    assert pyarrow.dataset.dataset(tmp_path / "out").schema.names == ["n"]


def test_parts_of_dates(bowshot, tmp_path):
    rng = random.Random(3)
    times = [dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime(2021, 1, 3)]
    times += [dt.datetime(1900, 1, 1) + dt.timedelta(days=rng.uniform(0, 1e5)) for _ in range(20)]
    write(tmp_path / "in.parquet", t=[*times, None])
    levels = ["year", "year_month", "month", "week", "day", "date", "hour", "minute"]
    keys = ",".join(f"{level}(t)" for level in levels)
    bowshot.copy("in.parquet", "out/", "--partition-by", keys, "--verify")
    rows = read(bowshot, "out").to_pylist()
    assert {row["t"] for row in rows} == {*times, None}
    for row in rows:
        t = row["t"]
        calendar = t and [t.year, f"{t:%Y-%m}", t.month, t.isocalendar().week, t.day, t.date()]
        expected = [*calendar, t.hour, t.minute] if t else [None] * 8
        assert [row[f"t_{level}"] for level in levels] == expected


@pytest.fixture
def memory_folder():
    """To remove thousands of folders from a disk can take minutes."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def test_ten_thousand_partitions_get_one_file_each(bowshot, tmp_path, memory_folder):
    rows = 200_000
    keys = np.random.default_rng(4).permutation(rows) % 10_000
    table = pa.table({"k": keys, "n": np.arange(rows), "text": pa.repeat("x" * 10, rows)})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=20_000)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    options = ["--partition-by", "k", "--threads", 2, "--memory", "16MiB"]
    assert bowshot.peak_memory("in.parquet", memory_folder, *options, preexec_fn=limit) < 150e6
    assert len(parts(memory_folder)) == 10_000
    result = read(bowshot, memory_folder)
    assert result.sort_by("k").equals(table.sort_by("k"))  # Both sorts are stable.


def test_large_partitions_are_written_along_the_way_and_in_order(bowshot, tmp_path):
    rows = 400_000
    table = pa.table(
        {"k": np.arange(rows) % 2, "n": np.arange(rows), "t": pa.repeat("x" * 400, rows)}
    )
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=20_000)
    bowshot.copy("in.parquet", "out/", "--partition-by", "k", "--threads", 2, "--memory", "16MiB")
    assert len(parts(tmp_path / "out/k=1")) == 2
    assert column(tmp_path / "out", "n") == [*range(0, rows, 2), *range(1, rows, 2)]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--partition-by", "kk"], 2, '"k"'),
        (["--partition-by", "list"], 2, "cannot name a folder"),
        (["--partition-by", "year(k)"], 2, "has no year"),
        (["--partition-by", "k,k"], 2, "one column alone"),
        (["--partition-by", "k", "--select", "k"], 2, "every column"),
        (["--partition-by", "long"], 1, "255 bytes"),
        (["--partition-by", "k"], 1, "100,000 partitions"),
        (["--mode", "incremental", "--primary-key", "k"], 2, "--update-key alone"),
        (["--mode", "incremental", "--update-key", "k", "--look-back", "1"], 2, "--look-back"),
        (["--mode", "incremental", "--update-key", "list"], 2, "no order"),
    ],
)
def test_refusals_leave_nothing(bowshot, tmp_path, options, code, message):
    rows = 100_001 if "100,000" in message else 1
    write(tmp_path / "in.parquet", k=np.arange(rows), list=[[1]] * rows, long=["x" * 300] * rows)
    assert message in bowshot.refused("in.parquet", "new/out/", *options, code=code)
    assert list(tree(tmp_path)) == ["in.parquet"]


def test_only_a_mode_touches_a_folder_and_only_its_own_files(bowshot, tmp_path):
    out = tmp_path / "out"
    write(tmp_path / "in.parquet", k=["a"], n=[1])
    write(out / "k=old/theirs.parquet", n=[0])
    write(out / "archive/kept.parquet", n=[-1])
    (out / "notes.csv").write_text("kept")
    before = tree(out)
    assert "--mode full-refresh" in bowshot.refused("in.parquet", "out")
    assert "also the source" in bowshot.refused("out/k=old", "out", "--mode", "full-refresh")
    assert "--partition-by" in bowshot.refused("in.parquet", "out", "--mode", "append")
    bowshot.plan("in.parquet", "out", "--mode", "full-refresh")
    assert tree(out) == before

    bowshot.copy("in.parquet", "out", "--mode", "full-refresh", "--partition-by", "k")
    assert sorted(path.name for path in out.iterdir()) == [
        "_SUCCESS",
        "archive",
        "k=a",
        "notes.csv",
    ]
    assert column(out, "n") == [-1, 1]


def test_appended_parts_keep_the_types_of_the_folder(bowshot, tmp_path):
    write(tmp_path / "first.parquet", n=[2**40], code=["a"])
    (tmp_path / "second.csv").write_text("n,code\n,12\n")
    write(tmp_path / "misfit.parquet", n=["x"])
    for source in ("first.parquet", "second.csv"):
        bowshot.copy(source, "out/", "--mode", "append")
    assert '"n"' in bowshot.refused("misfit.parquet", "out/", "--mode", "append")
    assert "--format" in bowshot.refused(
        "first.parquet", "out/", "--mode", "append", "--format", "csv"
    )
    assert pq.read_table(tmp_path / "out").to_pydict() == {"n": [2**40, None], "code": ["a", "12"]}


@pytest.mark.parametrize("layout", [[], ["--partition-by", "k"]])
@pytest.mark.parametrize("emptied", [["truncate", "--where", "n = 0"], ["definition-only"]])
def test_R5_a_table_without_rows_keeps_its_columns(bowshot, tmp_path, layout, emptied):
    table = pa.table({"k": pa.array([1], pa.int8()), "n": [1]})
    write(tmp_path / "in.parquet", table)
    bowshot.copy("in.parquet", "out/", *layout)
    bowshot.copy("in.parquet", "out/", *layout, "--mode", *emptied)
    assert read(bowshot, "out").equals(table.slice(0, 0))


def test_names_as_sling_gives_them(bowshot, tmp_path):
    write(tmp_path / "in.parquet", t=[dt.date(2018, 3, 1)] * 2)
    options = ["--part-names", "sling", "--file-max-rows", 1, "--partition-by", "month(t)"]
    for mode, count in [("append", 2), ("append", 4), ("full-refresh", 2)]:
        bowshot.copy("in.parquet", "out/", "--mode", mode, *options)
        names = [f"data_00{number + 1}.parquet" for number in range(count)]
        assert list(tree(tmp_path / "out/t_month=03")) == names
