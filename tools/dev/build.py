"""Configures and builds one CMake preset with the pinned toolchain."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.dev.environments import HOME, ROOT, conda

PRESETS = ("release", "asan", "tsan")


def toolchain() -> dict[str, str]:
    """Returns the process environment that CMakePresets.json expects."""
    prefix = conda("build")
    return {
        **os.environ,
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "BOWSHOT_TOOLCHAIN": str(prefix),
        "CCACHE_DIR": str(HOME / "ccache"),
        "CCACHE_BASEDIR": str(ROOT),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_DEPEND": "1",
        "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
    }


def configure(preset: str) -> Path:
    """Returns the preset's build folder, configured and up to date."""
    folder = ROOT / "build" / preset
    if (folder / "build.ninja").exists():
        command = ["ninja", "--quiet", "-C", str(folder), "build.ninja"]
    else:
        command = ["cmake", "--preset", preset, "--log-level=WARNING"]
    subprocess.run(command, check=True, cwd=ROOT, env=toolchain(), stdout=subprocess.DEVNULL)
    return folder


def build(preset: str = "release", targets: Sequence[str] = ("bowshot",)) -> Path:
    """Builds the targets and returns the build folder."""
    folder = configure(preset)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count())
    subprocess.run(
        ["ninja", "-C", folder, "-j", jobs, "-k0", *targets], check=True, env=toolchain()
    )
    return folder
