"""Sling, set up to run with no network. Tests use it too, as the oracle for replication files.

It still looks for a newer version of itself, so run it only where loopback is the only network.
"""

from __future__ import annotations

import os
from pathlib import Path

from bench.programs import duckdb_shell, packaged
from tools.dev.environments import conda


def install() -> Path:
    """Installs Sling and the programs that it calls, if they are missing. Returns its path."""
    duckdb_shell()
    conda("bench-sqlite")
    return packaged("bench-sling", "sling_linux_*/bin/sling-linux-*")


def environment(home: Path) -> dict[str, str]:
    """Returns the variables for a run that keeps its files in `home`, and prepares that folder."""
    # DuckDB looks here before it downloads the extensions that Sling asks for.
    platform = "linux_arm64" if os.uname().machine == "aarch64" else "linux_amd64"
    for name in ("json", "httpfs"):
        extension = packaged("bench-duckdb", f"*/extensions/*/{name}.duckdb_extension")
        link = home / ".duckdb" / "extensions" / extension.parent.name / platform / extension.name
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(extension)
    return {
        "HOME": str(home),
        "DUCKDB_PATH": str(duckdb_shell()),
        "SQLITE_PATH": str(conda("bench-sqlite") / "bin/sqlite3"),
        "SLING_DISABLE_TELEMETRY": "true",
        "SLING_LOGGING": "NO_COLOR",
    }
