"""Checks formatting, layering, clang-tidy, ruff and mypy."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.dev import tidy
from tools.dev.environments import HOME, ROOT, conda, venv

# A folder of src/ includes only itself and those before it.
LAYERS = ("core", "format", "sql", "ingest", "connector", "engine", "config", "run", "cli")


def lint(paths: Sequence[str], fix: bool) -> bool:
    """Checks the files under `paths`, or all. With `fix`, formats them first."""
    files = _source_files(paths)
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix == ".py" or file == Path("dev")]
    results = []
    if cpp:
        mode = ["-i"] if fix else ["--dry-run", "--Werror"]
        results.append(_passes(conda("lint") / "bin/clang-format", *mode, *cpp))
        results.append(_layers_hold(cpp))
        results.append(tidy.check([ROOT / file for file in cpp if file.suffix == ".cc"]))
    if python:
        tools = venv("test") / "bin"
        results.append(_passes(tools / "ruff", "format", *([] if fix else ["--check"]), *python))
        results.append(_passes(tools / "ruff", "check", *(["--fix"] if fix else []), *python))
        if typed := [file for file in python if file.parts[0] != "tests"]:
            results.append(_passes(tools / "mypy", "--cache-dir", HOME / "mypy-cache", *typed))
    return all(results)


def _source_files(paths: Sequence[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *paths]
    names = subprocess.run(command, check=True, cwd=ROOT, capture_output=True, text=True).stdout
    return [Path(name) for name in names.split("\0") if (ROOT / name).is_file()]


def _passes(*command: str | Path) -> bool:
    return subprocess.run(command, check=False, cwd=ROOT).returncode == 0


def _layers_hold(files: Sequence[Path]) -> bool:
    holds = True
    for file in files:
        if file.parts[0] == "tests" or file.parts[0] == "bench":
            continue
        allowed = LAYERS[: LAYERS.index(file.parts[1]) + 1] if file.parts[0] == "src" else ()
        for layer in re.findall(r'^#include "(\w+)/', (ROOT / file).read_text(), re.MULTILINE):
            if layer in LAYERS and layer not in allowed:
                print(f"{file}: includes {layer}/, which is built on top of it")
                holds = False
    return holds
