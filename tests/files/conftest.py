"""Has the file system fail bowshot at a chosen step."""

import subprocess
from pathlib import Path

import pytest

from tools.dev.environments import conda


@pytest.fixture(scope="session")
def fault(tmp_path_factory):
    """Returns the environment in which a run meets "kill", "interrupt", "pause" or "full"."""
    library = tmp_path_factory.mktemp("fault") / "fault.so"
    source = Path(__file__).with_name("fault.c")
    subprocess.run(
        [conda("build") / "bin/gcc", "-shared", "-fPIC", "-o", library, source], check=True
    )
    return lambda kind, step: {"LD_PRELOAD": str(library), "FAULT": kind, "FAULT_STEP": str(step)}
