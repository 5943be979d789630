import os
import pickle
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tools.dev.environments import ROOT, venv


@pytest.fixture(scope="session")
def can_isolate():
    return (
        subprocess.run(["unshare", "--map-root-user", "--net", "true"], check=False).returncode == 0
    )


@pytest.fixture(scope="session")
def stage_process(can_isolate):
    command = [venv("ingest") / "bin/python", Path(__file__).with_name("stage.py")]
    with subprocess.Popen(
        command + ["--isolate"] * can_isolate,
        env={"PATH": os.defpath, "PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        yield process


@pytest.fixture
def stage(stage_process, bowshot):
    """Runs a command against the servers of stage.py, and returns what they saw."""

    def run(*command, code=0, env=None, **script):
        job = {"command": command, "cwd": bowshot.folder, "env": bowshot.env | (env or {})}
        pickle.dump(job | script, stage_process.stdin)
        stage_process.stdin.flush()
        seen = SimpleNamespace(**pickle.load(stage_process.stdout))
        assert seen.code == code, seen.said
        return seen

    return run
