"""Runs each GoogleTest program of tests/unit."""

import subprocess
from pathlib import Path

import pytest

from tests.support.command import BUILD

FOLDERS = sorted({source.parent.name for source in Path(__file__).parent.glob("unit/*/*.cc")})


@pytest.mark.parametrize("folder", FOLDERS)
def test_unit(folder, tmp_path):
    program = BUILD / "tests/unit" / f"{folder}_test"
    subprocess.run([program, "--gtest_brief=1"], cwd=tmp_path, check=True)
