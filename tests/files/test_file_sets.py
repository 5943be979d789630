"""Folders and globs as sources."""

import datetime
import random
import resource
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.files import read, write


def test_F7_files_unite_by_name(bowshot, tmp_path):
    write(tmp_path / "d/1.parquet", n=pa.array([1], pa.int32()))
    write(tmp_path / "d/2.parquet", s=["x"], n=[5_000_000_000])
    assert read(bowshot, "d").equals(pa.table({"n": [1, 5_000_000_000], "s": [None, "x"]}))
    assert read(bowshot, "d", "--select", "s")["s"].to_pylist() == [None, "x"]


def test_F7_one_file_among_hundreds_may_differ(bowshot, tmp_path):
    for number in range(100):
        columns = {"n": pa.array([number, number], pa.int8())} | (
            {"s": ["x", "y"]} if number == 90 else {}
        )
        pq.write_table(pa.table(columns), tmp_path / f"{number:02}.parquet", row_group_size=1)
    table = read(bowshot, "*.parquet", "--where", "n >= 80")
    assert table["n"].to_pylist() == sorted([*range(80, 100)] * 2)
    assert table["s"].drop_null().to_pylist() == ["x", "y"]

    whole = (tmp_path / "99.parquet").read_bytes()
    footer = int.from_bytes(whole[-8:-4], "little")
    rng = random.Random(7)
    for _ in range(5):
        end = len(whole) - 8 - rng.randrange(20, footer)
        (tmp_path / "99.parquet").write_bytes(
            whole[:end].ljust(len(whole) - 8, b"\xfc") + whole[-8:]
        )
        assert "99.parquet" in bowshot.refused("*.parquet", "out.csv")


def test_a_clash_names_both_files_and_the_way_out(bowshot, tmp_path):
    write(tmp_path / "d/1.parquet", n=[1])
    write(tmp_path / "d/2.parquet", n=["x"])
    message = bowshot.refused("d", "out.parquet")
    assert '"n" is int64 in d/1.parquet and string in d/2.parquet' in message
    assert "--columns" in message
    assert read(bowshot, "d", "--columns", "n:text")["n"].to_pylist() == ["1", "x"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("1.50\n2.5", "007", ["1.50", "2.5", "007"]),
        ("TRUE", "3", ["TRUE", "3"]),
        ("1", "2.5", [Decimal("1.0"), Decimal("2.5")]),
        ("", "4", [None, 4]),
        ("0.1", "1e-30", [0.1, 1e-30]),
        ("9007199254740993", "1e-30", ["9007199254740993", "1e-30"]),
        ("1\n" * 600_000 + "x", "2", ["1", "x", "2"]),
    ],
    ids=lambda value: str(value)[:16],
)
def test_guesses_of_text_files_unite_exactly(bowshot, tmp_path, first, second, expected):
    for name, values in [("1.csv", first), ("2.csv", second)]:
        lines = (f"k,{value}\n" for value in values.split("\n"))
        (tmp_path / name).write_text("key,v\n" + "".join(lines))
    bowshot.copy("*.csv", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["v"][-len(expected) :].to_pylist() == expected


def test_json_files_of_differing_shapes_keep_every_value(bowshot, tmp_path):
    (tmp_path / "1.jsonl").write_text('{"v": {"a": 1}, "w": 1.50, "x": ["1"]}\n')
    (tmp_path / "2.jsonl").write_text('{"v": [2], "w": 1e-30, "x": [1, "k"], "late": true}\n')
    assert read(bowshot, "*.jsonl").to_pylist() == [
        {"v": '{"a":1}', "w": 1.5, "x": '["1"]', "late": None},
        {"v": "[2]", "w": 1e-30, "x": '[1,"k"]', "late": True},
    ]
    (tmp_path / "1.jsonl").write_text('{"v": "1"}\n')
    (tmp_path / "2.jsonl").write_text('{"v": 1}\n')
    assert read(bowshot, "*.jsonl")["v"].to_pylist() == ['"1"', "1"]


def test_stored_json_never_becomes_text_unasked(bowshot, tmp_path):
    write(tmp_path / "d/1.parquet", v=pa.array(['"y"', "1"], pa.json_()))
    (tmp_path / "d/2.jsonl").write_text('{"v": "1"}\n')
    assert read(bowshot, "d/*")["v"].to_pylist() == ['"y"', "1", '"1"']

    write(tmp_path / "d/3.parquet", v=["[2]"])
    said = bowshot.refused("d/*.parquet", "out.parquet")
    assert "d/1.parquet" in said
    assert "d/3.parquet" in said
    united = read(bowshot, "d/*.parquet", "--columns", "v:json")
    assert united["v"].to_pylist() == ['"y"', "1", "[2]"]

    bowshot.copy("d/1.parquet", "parts/")
    bowshot.copy("d/3.parquet", "parts/", "--mode", "append")
    assert read(bowshot, "parts").equals(united)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("d", "a b/c b/d/e z[1]"),
        ("d/*", "_u a z[1]"),
        ("d/?.parquet", "a"),
        ("d/*/[cd].parquet", "b/c"),
        ("d/**/?.parquet", "a b/c b/d/e"),
        ("d/*/", "b/c b/d/e"),
        ("d/z[1].parquet", "z[1]"),
        ("d/_temporary/*", "_temporary/t"),
    ],
)
def test_which_files_are_read(bowshot, tmp_path, source, expected):
    for name in ["a", "b/c", "b/d/e", "z[1]", ".a", "_u", "_temporary/t", "b/.hidden/h"]:
        write(tmp_path / f"d/{name}.parquet", name=[name])
    (tmp_path / "d/_SUCCESS").touch()
    if source == "d":
        (tmp_path / "d/b/loop").symlink_to(tmp_path / "d/b")
        (tmp_path / "d/README.md").write_text("Notes")
    assert read(bowshot, source)["name"].to_pylist() == expected.split()


def test_brackets_in_a_real_folder_and_broken_links(bowshot, tmp_path):
    write(tmp_path / "sales [2024]/a.parquet", n=[1])
    assert read(bowshot, "sales [2024]/*.parquet")["n"].to_pylist() == [1]
    (tmp_path / "sales [2024]/b.parquet").symlink_to("gone")
    assert "b.parquet: No such file" in bowshot.refused("sales [2024]", "out.csv")


def test_what_cannot_be_one_table_is_refused(bowshot, tmp_path):
    write(tmp_path / "d/a.parquet", n=[1])
    (tmp_path / "d/b.csv").write_text("n\n2\n")
    (tmp_path / "d/empty.csv").touch()
    assert "no file matches d/*.json" in bowshot.refused("d/*.json", "out.csv")
    assert "missing.csv" in bowshot.refused("missing.csv", "out.csv")
    assert "--source-format" in bowshot.refused("d", "out.csv")
    assert read(bowshot, "d", "--source-format", "csv")["n"].to_pylist() == [2]
    assert read(bowshot, "d/*")["n"].to_pylist() == [1, 2]
    (tmp_path / "d/empty.parquet").touch()
    assert "empty.parquet" in bowshot.refused("d/*.parquet", "out.csv")


def test_partition_folders_become_columns_and_where_prunes_them(bowshot, tmp_path):
    write(tmp_path / "d/day=2024-01-01/n=1/code=07/a.parquet", v=[1])
    write(tmp_path / "d/day=2024-01-02/n=10/code=8/a.parquet", v=[2])
    write(tmp_path / "d/day=2024-01-03/n=__HIVE_DEFAULT_PARTITION__/a.parquet", v=[3])
    assert read(bowshot, "d").to_pydict() == {
        "v": [1, 2, 3],
        "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
        "n": [1, 10, None],
        "code": ["07", "8", None],
    }
    assert read(bowshot, "d", "--where", "n is null", "--select", "day").num_rows == 1

    # Damaged, but never opened.
    (tmp_path / "d/day=2024-01-03/n=__HIVE_DEFAULT_PARTITION__/a.parquet").write_text("damaged")
    assert read(bowshot, "d", "--where", "n > 9")["v"].to_pylist() == [2]
    assert read(bowshot, "d", "--where", "day < '2024-01-02'")["v"].to_pylist() == [1]
    assert read(bowshot, "d", "--where", "n = 5").num_rows == 0


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_many_files_need_few_descriptors(bowshot, tmp_path, extension):
    write(tmp_path / "in.parquet", n=list(range(600)))
    bowshot.copy("in.parquet", "d/", "--file-max-rows", 2, "--format", extension)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    bowshot.copy("d", "out.parquet", "--threads", 2, preexec_fn=limit)
    assert pq.read_table(tmp_path / "out.parquet")["n"].to_pylist() == list(range(600))
