"""Runs clang-tidy in parallel, and remembers the inputs that passed."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.dev.build import configure
from tools.dev.environments import HOME, ROOT, SPECS, conda

PASSED = HOME / "tidy-passed"
SETTINGS = (ROOT / ".clang-tidy", ROOT / "environment.yml", SPECS / "lint.yml")


def check(sources: Sequence[Path]) -> bool:
    entries = json.loads((configure("release") / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): shlex.split(entry["command"]) for entry in entries}
    if unbuilt := [str(source) for source in sources if source not in commands]:
        print(f"No CMake target builds {', '.join(unbuilt)}")
        return False
    PASSED.mkdir(exist_ok=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda source: _check_one(source, commands[source]), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return all(results)


def _check_one(source: Path, command: list[str]) -> bool:
    flags = _clang_flags(command)
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for file in (*SETTINGS, *sorted(_with_includes(source, folders))):
        digest.update(file.read_bytes())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    tidy: list[str | Path] = [conda("lint") / "bin/clang-tidy", "--quiet", source, "--", *flags]
    result = subprocess.run(tidy, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def _clang_flags(command: list[str]) -> list[str]:
    """Keeps what decides the code's meaning, and drops GCC's precompiled header."""
    flags = ["-nostdinc++", *_compiler_folders(command[0])]
    for before, word in zip(command, command[1:]):
        if word.startswith(("-D", "-I", "-std=", "-isystem")) or before == "-isystem":
            flags.append(word)
    return flags


@functools.cache
def _compiler_folders(compiler: str) -> list[str]:
    """Points clang at the libraries and the sysroot that GCC compiles against."""
    probe = [compiler, "-xc++", "-E", "-v", os.devnull]
    log = subprocess.run(probe, check=True, capture_output=True, text=True).stderr
    folders = re.findall(r"^ (/\S+/c\+\+\S*)$", log, re.MULTILINE)
    folders.append(conda("build") / "include")
    sysroot = subprocess.run([compiler, "-print-sysroot"], check=True, capture_output=True)
    return [f"--sysroot={sysroot.stdout.decode().strip()}", *(f"-isystem{f}" for f in folders)]


def _with_includes(source: Path, folders: list[Path]) -> set[Path]:
    """Returns the source and every project header that it reaches."""
    found: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        if file in found:
            continue
        found.add(file)
        for name in re.findall(r'^#\s*include "([^"]+)"', file.read_text(), re.MULTILINE):
            pending += [f / name for f in (file.parent, *folders) if (f / name).is_file()]
    return found
