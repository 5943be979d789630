"""Installs the pinned tools on first use. Needs only the standard library.

`environment.yml` is the conda environment `build`. Beside it, `tools/environments/NAME.yml` is
a further conda environment and `NAME.txt` a Python virtual environment. Each is installed again
when its file changes.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOME = Path(os.environ.get("BOWSHOT_DEV_HOME") or ROOT / ".dev").resolve()
SPECS = ROOT / "tools" / "environments"
RATTLER = "py-rattler==0.30.0"


def conda(name: str) -> Path:
    """Returns the prefix of a conda environment."""
    spec = ROOT / "environment.yml" if name == "build" else SPECS / f"{name}.yml"
    return provide(name, spec, _install_conda)


def venv(name: str) -> Path:
    """Returns the prefix of a virtual environment."""
    return provide(f"{name}-venv", SPECS / f"{name}.txt", _install_venv)


def provide(name: str, spec: Path, install: Callable[[Path, Path], None]) -> Path:
    """Calls `install(spec, prefix)` unless the prefix was already made from the same spec."""
    prefix = HOME / name
    stamp = prefix / ".installed-from"
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != spec.read_text():
            print(f"Installing {spec.relative_to(ROOT)}", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            install(spec, prefix)
            stamp.write_text(spec.read_text())
    return prefix


def _install_conda(spec: Path, prefix: Path) -> None:
    listing = spec.read_text().partition("dependencies:")[2].splitlines()
    packages = [line.strip()[2:] for line in listing if line.strip().startswith("- ")]
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer:
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        _run(installer, "create", *options, "--prefix", prefix, *packages)
        return
    bootstrap = provide("bootstrap", Path(__file__).with_name("rattler_install.py"), _get_rattler)
    _run(
        bootstrap / "bin/python", Path(__file__).with_name("rattler_install.py"), prefix, *packages
    )


def _get_rattler(_script: Path, prefix: Path) -> None:
    _run(sys.executable, "-m", "venv", prefix)
    _run(prefix / "bin/python", "-m", "pip", "install", "--quiet", RATTLER)


def _install_venv(spec: Path, prefix: Path) -> None:
    tools = conda("build") / "bin"
    uv: list[str | Path] = [tools / "uv", "--quiet", "--cache-dir", HOME / "uv-cache"]
    _run(*uv, "venv", "--python", tools / "python", prefix)
    _run(*uv, "pip", "install", "--compile-bytecode", "--python", prefix, "--requirement", spec)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)
