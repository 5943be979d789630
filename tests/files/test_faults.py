"""All or nothing: a kill, Ctrl-C or a full disk at each step that changes the disk."""

import itertools
import os
import random
import shutil
import signal

import pyarrow.parquet as pq
import pytest

from tests.support.files import column, read, tree, write

OLD, NEW = [1, 2], [1, 2, 3, 4]
LAYOUT = ["--partition-by", "k"]


@pytest.fixture(autouse=True)
def sources(tmp_path):
    write(tmp_path / "old.parquet", n=OLD, k=["a", "b"])
    write(tmp_path / "new.parquet", n=NEW, k=["a", "b", "b", "c"])


def spoilt_runs(bowshot, fault, kind, arguments, steps):
    """Yields the exit code of a run with a fault at each step, and restores `out` after each."""
    out, saved = bowshot.folder / "out", bowshot.folder / "saved"
    shutil.copytree(out, saved)
    for step in steps:
        with bowshot.start("copy", *arguments, env=fault(kind, step)) as process:
            message = process.communicate()[1].decode()
        if "fault\n" not in message:
            assert step > 2, message
            return
        if kind == "full" and process.returncode != 0:
            assert "No space left on device" in message
        yield process.returncode
        shutil.rmtree(out)
        shutil.copytree(saved, out)


@pytest.mark.parametrize("kind", ["kill", "interrupt", "full"])
def test_X2_one_file_is_old_or_new(bowshot, tmp_path, fault, kind):
    bowshot.copy("old.parquet", "out/t.parquet")
    arguments = ["new.parquet", "out/t.parquet"]
    for code in spoilt_runs(bowshot, fault, kind, arguments, itertools.count()):
        assert column(tmp_path / "out", "n") == (NEW if code == 0 else OLD)
        if kind == "kill":
            bowshot.copy(*arguments)
        assert list(tree(tmp_path / "out")) == ["t.parquet"]


@pytest.mark.parametrize("kind", ["kill", "interrupt", "full"])
@pytest.mark.parametrize("mode", [["full-refresh"], ["incremental", "--update-key", "n"]], ids=str)
def test_X2_a_folder_is_old_or_new(bowshot, tmp_path, fault, kind, mode):
    out = tmp_path / "out"
    options = [*LAYOUT, "--mode", *mode]
    bowshot.copy("old.parquet", "out/", *options)
    before = tree(out)
    rng = random.Random(kind + mode[0])
    steps = (step for step in itertools.count() if rng.random() < 0.4)
    for code in spoilt_runs(bowshot, fault, kind, ["new.parquet", "out/", *options], steps):
        if kind == "kill":
            rows = read(bowshot, "out")["n"].to_pylist()
            assert sorted(rows) in (OLD, NEW)
            # Other readers can rely on the marker.
            assert not (out / "_SUCCESS").exists() or column(out, "n") in (OLD, NEW)
            bowshot.copy("new.parquet", "out/", *options)
        elif code != 0:
            assert tree(out) == before
            continue
        assert column(out, "n") == NEW
        names = {path.name for path in out.iterdir()} - {".bowshot-state"}
        assert names == {"_SUCCESS", "k=a", "k=b", "k=c"}


def test_X2_a_query_that_fails_late_changes_nothing(bowshot, tmp_path, pg):
    query = "select 1/(300000-g) as n from generate_series(1,300000) g"
    for target, options in [("out/t.parquet", []), ("out/parts/", ["--file-max-rows", 1000])]:
        bowshot.copy("old.parquet", target)
        before = tree(tmp_path / "out")
        message = bowshot.refused(
            pg.url, target, "--query", query, "--mode", "full-refresh", *options
        )
        assert "division by zero" in message
        assert tree(tmp_path / "out") == before


def paused(bowshot, fault, step, *arguments):
    process = bowshot.start("copy", *arguments, env=fault("pause", step))
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    return process


def test_clearing_up_spares_a_running_job(bowshot, tmp_path, fault):
    with paused(bowshot, fault, 0, "new.parquet", "t.parquet") as first:
        try:
            bowshot.copy("old.parquet", "t.parquet")
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert pq.read_table(tmp_path / "t.parquet")["n"].to_pylist() == NEW


def test_a_folder_takes_one_run_at_a_time(bowshot, tmp_path, fault):
    with paused(bowshot, fault, 4, "new.parquet", "out/", *LAYOUT) as first:
        try:
            assert "another run" in bowshot.refused("old.parquet", "out/", "--mode", "append")
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert column(tmp_path / "out", "n") == NEW


@pytest.mark.parametrize(
    "journal", ["bowshot journal 2\nend\n", "bowshot journal 1\nremove ..%2Fold.parquet\nend\n"]
)
def test_a_journal_that_is_not_ours_is_not_followed(bowshot, tmp_path, journal):
    (tmp_path / "out/.bowshot").mkdir(parents=True)
    (tmp_path / "out/.bowshot/journal").write_text(journal)
    assert "journal is damaged" in bowshot.refused("new.parquet", "out/")
    assert (tmp_path / "old.parquet").exists()
