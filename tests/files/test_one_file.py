"""One file, or a pipe, at either end."""

import gzip
import io
import os
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from tests.support.files import read, tree, write

ROWS = [{"id": 1, "name": "a,b"}, {"id": 2, "name": None}]


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "in.parquet", pa.Table.from_pylist(ROWS))


@pytest.mark.parametrize(
    "name", ["a.parquet", "a.arrow", "A.CSV", "a.tsv", "a.csv.gz", "a.jsonl.zst", "a.json"]
)
def test_the_name_tells_the_format_and_so_do_the_first_bytes(bowshot, tmp_path, name):
    report = bowshot.copy("in.parquet", name, "--verify")
    content = (tmp_path / name).read_bytes()
    assert report["counts"] == {
        "bytes written": len(content),
        "files written": 1,
        "rows verified": 2,
    }
    assert read(bowshot, name).to_pylist() == ROWS

    bowshot.copy("-", "piped.parquet", stdin=content)
    assert pq.read_table(tmp_path / "piped.parquet").to_pylist() == ROWS


def test_formats_can_be_given(bowshot, tmp_path):
    bowshot.copy("in.parquet", "out.dat", "--format", "csv", "--compression", "gzip")
    assert gzip.decompress((tmp_path / "out.dat").read_bytes()) == b'id,name\n1,"a,b"\n2,\n'
    (tmp_path / "lines.csv").write_text('{"id": 7}\n')
    assert read(bowshot, "lines.csv", "--source-format", "jsonl").to_pylist() == [{"id": 7}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.xyz"], "--format"),
        (["out.parquet.gz"], "--compression"),
        (["out.csv.gz", "--compression", "zstd"], "contradicts"),
        (["out.csv", "--compression", "snappy"], "gzip, zstd or none"),
        (["out.csv", "--mode", "append"], "folder of parts"),
        (["out/*.csv"], "glob"),
        (["-", "--partition-by", "id"], "not a folder"),
        (["-", "--verify"], "--verify"),
    ],
)
def test_wrong_calls(bowshot, tmp_path, arguments, message):
    assert message in bowshot.refused("in.parquet", *arguments, code=2)
    assert list(tree(tmp_path)) == ["in.parquet"]


@pytest.mark.parametrize("target", ["out.csv", "out.parquet", "out.json.gz", "out/"])
def test_order_is_kept_when_splits_outgrow_memory(bowshot, tmp_path, target):
    ids = np.arange(600_000)
    table = pa.table({"id": ids, "noise": np.random.default_rng(1).integers(0, 2**62, len(ids))})
    pq.write_table(table, tmp_path / "big.parquet", row_group_size=200_000, use_dictionary=False)
    level = ["--compression-level", "1"] if target.endswith(".gz") else []
    bowshot.copy("big.parquet", target, "--threads", 3, "--memory", "24MiB", *level)
    assert read(bowshot, target).equals(table)


def test_a_selective_filter_makes_no_tiny_row_groups(bowshot, tmp_path):
    table = pa.table({"id": np.arange(2_000_000), "rare": np.arange(2_000_000) % 1000})
    pq.write_table(table, tmp_path / "big.parquet", row_group_size=100_000)
    bowshot.copy("big.parquet", "out.parquet", "--where", "rare = 0", "--memory", "16MiB")
    result = pq.ParquetFile(tmp_path / "out.parquet")
    assert result.read()["id"].to_pylist() == list(range(0, 2_000_000, 1000))
    assert result.num_row_groups == 1


def test_a_file_is_replaced_as_by_cp(bowshot, tmp_path):
    real, link = tmp_path / "data/real.parquet", tmp_path / "link.parquet"
    write(real, old=[0])
    real.chmod(0o640)
    link.symlink_to(real)
    bowshot.copy("in.parquet", link)
    assert link.is_symlink()
    assert pq.read_table(real).to_pylist() == ROWS
    assert stat.S_IMODE(real.stat().st_mode) == 0o640

    assert "also the source" in bowshot.refused(real, link)
    real.unlink()
    assert "symbolic link" in bowshot.refused("in.parquet", link)


def test_pipes_and_devices_stay_what_they_are(bowshot, tmp_path):
    bowshot.copy("in.parquet", "/dev/null")
    assert Path("/dev/null").is_char_device()
    assert "No space left" in bowshot.refused("in.parquet", "/dev/full")

    os.mkfifo(tmp_path / "pipe")
    with bowshot.start("copy", "in.parquet", "pipe", "--format", "parquet") as writer:
        assert read(bowshot, "pipe").to_pylist() == ROWS
        assert writer.wait() == 0


def test_standard_output_gets_no_row_twice_after_a_missed_guess(bowshot):
    text = b"n\n" + b"1\n" * 600_000 + b"2.5\n"
    lines = bowshot.run("copy", "-", "-", "--format", "jsonl", stdin=text).stdout.splitlines()
    assert (len(lines), lines[-1]) == (600_001, b'{"n":2.5}')
    output = bowshot.run("copy", "in.parquet", "-").stdout
    assert pyarrow.csv.read_csv(io.BytesIO(output))["id"].to_pylist() == [1, 2]


def test_ctrl_c_ends_a_wait_for_either_pipe(bowshot, tmp_path):
    write(tmp_path / "big.parquet", id=np.arange(1_000_000))
    with bowshot.start("copy", "big.parquet", "-") as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert process.wait() != 0

    with bowshot.start("copy", "-", "out.parquet", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"n\n" + b"1\n" * 1_000_000)  # More than a pipe holds.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() != 0
    assert list(tree(tmp_path)) == ["big.parquet", "in.parquet"]
