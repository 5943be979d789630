"""Runs each GoogleTest program of tests/unit."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.command import BUILD

FOLDERS = sorted({source.parent.name for source in Path(__file__).parent.glob("unit/*/*.cc")})

# TSan cannot see how Arrow's allocator and gRPC synchronise, since they are not built with it.
ENVIRONMENT = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"} | os.environ


@pytest.mark.parametrize("folder", FOLDERS)
def test_unit(folder, tmp_path):
    program = BUILD / "tests/unit" / f"{folder}_test"
    subprocess.run([program, "--gtest_brief=1"], cwd=tmp_path, env=ENVIRONMENT, check=True)
