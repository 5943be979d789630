"""Runs the real `bowshot` command."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from tools.dev.environments import ROOT

BUILD = Path(os.environ.get("BOWSHOT_BUILD", ROOT / "build/release"))
BOWSHOT = BUILD / "bowshot"


class Command:
    """Calls bowshot in one folder, with none of the caller's settings or credentials."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"PATH": os.defpath, "HOME": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}

    def start(self, *args, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [BOWSHOT, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            **(pipes | options),
        )

    def run(self, *args, code=0, stdin=b"", **options):
        """Expects the exit code. In the result, stdout is bytes and stderr is text."""
        with self.start(*args, stdin=subprocess.PIPE, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin)
            finally:
                process.kill()
        stderr = stderr.decode(errors="replace")
        assert process.returncode == code, stderr
        return subprocess.CompletedProcess(args, code, stdout, stderr)

    def copy(self, *args, **options):
        """Expects success, and returns the JSON report."""
        return json.loads(self.run("copy", *args, "--json", **options).stdout)

    def plan(self, *args, **options):
        return json.loads(self.run("plan", *args, "--json", **options).stdout)

    def refused(self, *args, code=1, **options):
        """Expects a copy to fail, and returns what it said."""
        return self.run("copy", *args, code=code, **options).stderr

    def peak_memory(self, *args, **options):
        """Expects a copy to succeed, and returns its peak resident bytes."""
        peak = 0
        with self.start("copy", *args, stdout=subprocess.DEVNULL, **options) as process:
            # ru_maxrss would start at the size of this process, which the child was forked from.
            status = Path(f"/proc/{process.pid}/status")
            while process.returncode is None:
                for line in status.read_text().splitlines():
                    if line.startswith("VmHWM:"):
                        peak = max(peak, int(line.split()[1]) * 1024)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.01)
            assert process.returncode == 0, process.stderr.read().decode()
        return peak


@pytest.fixture
def bowshot(tmp_path):
    return Command(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of outside test files."""
    if "BOWSHOT_TEST_DATA" not in os.environ:
        pytest.skip("BOWSHOT_TEST_DATA is not set")
    return Path(os.environ["BOWSHOT_TEST_DATA"])
