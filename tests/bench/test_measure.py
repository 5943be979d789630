"""The benchmark charges a tool for its own processes: all of them, and no others."""

import sys
from pathlib import Path

import pytest

from bench.measure import CommandFailed, Limit, measure

MB = 1_000_000
BURN = "import time\nwhile time.process_time() < 0.2: pass"


def python(code):
    return [sys.executable, "-I", "-c", code]


def test_memory_is_the_commands_own(tmp_path):
    _ballast = b"x" * (200 * MB)
    assert measure([["true"]], tmp_path, {}).memory < 20 * MB
    assert 100 * MB < measure([python("b'x' * 100_000_000")], tmp_path, {}).memory < 150 * MB


def test_cpu_counts_children_and_every_command(tmp_path):
    parent = python(f"import subprocess; subprocess.run({python(BURN)!r})")
    assert measure([parent, python(BURN)], tmp_path, {}).cpu >= 0.4


def test_a_command_may_time_itself(tmp_path):
    usage = measure([python("""print('{"wall": 7, "cpu": 9}')""")], tmp_path, {})
    assert (usage.wall, usage.cpu) == (7, 9)


def test_a_failure_gives_what_was_printed(tmp_path):
    with pytest.raises(CommandFailed, match="no such table"):
        measure([python("raise SystemExit('no such table')"), python("")], tmp_path, {})


def test_a_stopped_run_leaves_no_process(tmp_path):
    code = (
        "import os\n"
        "if os.fork(): os.wait()\n"
        "os.setsid(); print(os.getpid(), flush=True)\n"
        "while True: pass"
    )
    usage = measure([python(code)], tmp_path, {}, Limit(wall=0.1, cpu=0.3))
    assert usage.stopped
    assert usage.cpu > 0.3
    assert not Path("/proc", (tmp_path / "stdout").read_text().strip()).exists()
