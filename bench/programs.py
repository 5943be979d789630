"""Where the programs that the benchmarks run are."""

from __future__ import annotations

import re
from pathlib import Path

from tools.dev.environments import ROOT, SPECS, venv

BUILD = ROOT / "build" / "release"
BOWSHOT = BUILD / "bowshot"


def native(name: str) -> Path:
    """Returns the program built from bench/native/NAME.cc."""
    return BUILD / "bench" / "native" / f"bench_{name}"


def packaged(environment: str, pattern: str) -> Path:
    """Returns a file of an installed wheel, so that no Python launcher is timed with a program."""
    return next(venv(environment).glob(f"lib/*/site-packages/{pattern}"))


def duckdb_shell() -> Path:
    return packaged("bench-duckdb", "duckdb_cli/duckdb")


def pinned_version(environment: str, package: str) -> str:
    pins = (SPECS / f"{environment}.txt").read_text()
    return str(re.findall(rf"^{package}(?:\[.*\])?==([\w.]+)", pins, re.MULTILINE)[0])
