"""bowshot, the floor and the peers: the commands by which each does a task."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import programs
from bench.measure import Command
from bench.stores.base import Store
from bench.stores.postgres import Postgres
from bench.task import Place, Task
from tools.dev.environments import ROOT, conda, venv


@dataclass(frozen=True)
class Trial:
    task: Task
    source: Store
    target: Store


class Unavailable(Exception):
    """The tool cannot be run here, for the reason given."""


@dataclass(frozen=True)
class Tool:
    name: str
    commands: Callable[[Trial], list[Command]]
    # The virtual environment that holds it, and the package there whose version it has.
    environment: str = ""
    package: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    # Whether it decodes the values, as against relaying bytes.
    converts: bool = True

    @property
    def version(self) -> str:
        return programs.pinned_version(self.environment, self.package) if self.package else ""


def _bowshot(trial: Trial) -> list[Command]:
    task = trial.task
    source, target = task.source, task.target
    if source.kind == "memory":
        writer = programs.native("parquet_write")
        return [[writer, source.location, target.location, task.codec, str(task.threads)]]
    flags = {
        "--table": source.is_database and source.table,
        "--into": target.is_database and target.table,
        "--compression": task.codec != "snappy" and task.codec,
        "--partition-by": ",".join(task.partition_by),
        "--mode": task.merge and "incremental",
        "--primary-key": task.merge and ",".join(task.key),
    }
    ends = [e.location + ("?ssl-mode=DISABLED" * (e.kind == "mysql")) for e in (source, target)]
    return [[programs.BOWSHOT, "copy", *ends, *_given(flags)]]


def _floor(trial: Trial) -> list[Command]:
    return [*trial.source.read_floor(), *trial.target.load_floor()]


def _sling(trial: Trial) -> list[Command]:
    task = trial.task
    source, target = task.source, task.target
    flags = {
        "--src-conn": source.is_database and _without_tls(source),
        "--src-stream": source.qualified_table if source.is_database else _file_url(source),
        "--tgt-conn": target.is_database and _without_tls(target),
        "--tgt-object": target.qualified_table if target.is_database else _file_url(target),
        "--mode": "incremental" if task.merge else "full-refresh",
        "--primary-key": task.merge and ",".join(task.key),
    }
    _install_duckdb_extensions(trial.target.scratch, "json", "httpfs")
    sling = programs.packaged("bench-sling", "sling_linux_*/bin/sling-linux-*")
    settings = [
        f"DUCKDB_PATH={programs.duckdb_shell()}",
        f"SQLITE_PATH={conda('bench-sqlite') / 'bin/sqlite3'}",
        # Skips the staging table, and with it the promise of all or nothing.
        f"SLING_DIRECT_INSERT={json.dumps(not task.merge)}",
    ]
    return [["env", *settings, sling, "run", *_given(flags)]]


def _install_duckdb_extensions(home: Path, *names: str) -> None:
    """Puts extensions where DuckDB looks before it downloads them."""
    platform = "linux_arm64" if os.uname().machine == "aarch64" else "linux_amd64"
    for name in names:
        extension = programs.packaged("bench-duckdb", f"*/extensions/*/{name}.duckdb_extension")
        folder = home / ".duckdb" / "extensions" / extension.parent.name / platform
        folder.mkdir(parents=True, exist_ok=True)
        (folder / extension.name).symlink_to(extension)


def _ingestr(trial: Trial) -> list[Command]:
    task = trial.task
    source, target = task.source, task.target
    flags = {
        "--source-uri": _without_tls(source),
        "--source-table": source.qualified_table if source.kind == "postgres" else source.table,
        "--dest-uri": _without_tls(target),
        "--dest-table": target.qualified_table,
        "--incremental-strategy": "merge" if task.merge else "append",
        "--primary-key": task.merge and ",".join(task.key),
        "--extract-partition-by": source.kind in ("postgres", "mysql") and task.key[0],
        "--progress": "log",
    }
    # ingestr downloads DuckDB's driver unless one is installed.
    manifest = trial.target.scratch / ".config/adbc/drivers/duckdb.toml"
    manifest.parent.mkdir(parents=True)
    library = conda("build") / "lib/libduckdb.so"
    manifest.write_text(f"[Driver]\nentrypoint = 'duckdb_adbc_init'\nshared = '{library}'\n")
    ingestr = venv("bench-ingestr") / "bin/ingestr"
    # That driver needs a newer C++ library than the system may have.
    libraries = ["env", f"LD_LIBRARY_PATH={library.parent}"] * (target.kind == "duckdb")
    return [[*libraries, ingestr, "ingest", "--yes", "--no-load-timestamp", *_given(flags)]]


def _psql(trial: Trial) -> list[Command]:
    assert isinstance(trial.target, Postgres)
    trial.target.create_target()
    source = trial.task.source
    copy = f"\\copy {source.table} FROM '{source.location}' (FORMAT csv, HEADER)"
    return [trial.target.psql(copy)]


def _pgcopydb(trial: Trial) -> list[Command]:
    pgcopydb = shutil.which("pgcopydb")
    if not pgcopydb:
        raise Unavailable("it is not on PATH; install the system's package pgcopydb")
    assert isinstance(trial.target, Postgres)
    trial.target.create_target()
    task = trial.task
    flags = {
        "--source": task.source.location,
        "--target": task.target.location,
        "--dir": str(trial.target.scratch / "pgcopydb"),
        "--table-jobs": str(task.threads),
        "--split-tables-larger-than": f"{trial.source.data.rows * 64}B",
    }
    return [[pgcopydb, "copy", "table-data", *_given(flags)]]


def _script(name: str, call: str, environment: str, package: str, **env: str) -> Tool:
    """`call` is a module of bench.scripts, and any arguments for it."""
    script, *arguments = call.split()

    def commands(trial: Trial) -> list[Command]:
        python = venv(environment) / "bin/python"
        return [[python, "-m", f"bench.scripts.{script}", trial.task.to_json(), *arguments]]

    return Tool(name, commands, environment, package, {"PYTHONPATH": str(ROOT), **env})


def unavailable(name: str, reason: str) -> Tool:
    """Returns a peer that is listed, and never run."""

    def commands(_trial: Trial) -> list[Command]:
        raise Unavailable(reason)

    return Tool(name, commands)


def _given(flags: Mapping[str, str | bool]) -> list[str]:
    return [word for flag, value in flags.items() if value for word in (flag, str(value))]


def _without_tls(place: Place) -> str:
    return place.url + "?sslmode=disable" * (place.kind == "postgres")


def _file_url(place: Place) -> str:
    return Path(place.location).as_uri()


BOWSHOT = Tool("bowshot", _bowshot)
FLOOR = Tool("floor", _floor)
# Shows whether memory grows with the input.
BOWSHOT_TENTH = Tool("bowshot-tenth", _bowshot)

DUCKDB = _script("duckdb", "with_duckdb", "bench-python", "duckdb")
DUCKDB_EXTENDED = _script("duckdb", "with_duckdb", "bench-duckdb", "duckdb")
# Newer encodings: smaller files, which DuckDB reads more slowly.
DUCKDB_V2 = _script("duckdb-v2", "with_duckdb v2", "bench-python", "duckdb")
POLARS = _script("polars", "with_polars", "bench-python", "polars")
# Leaves a CSV file's dates and timestamps as text.
POLARS_UNTYPED = _script("polars-untyped", "with_polars text", "bench-python", "polars")
PYARROW = _script("pyarrow", "with_arrow", "bench-python", "pyarrow")
ADBC = _script("adbc", "with_arrow", "bench-python", "adbc-driver-postgresql")
CONNECTORX = _script("connectorx", "with_connectorx", "bench-python", "connectorx")
DLT = _script(
    "dlt",
    "with_dlt",
    "bench-python",
    "dlt",
    RUNTIME__DLTHUB_TELEMETRY="false",
    DATA_WRITER__DISABLE_COMPRESSION="true",
)
SLING = Tool(
    "sling",
    _sling,
    "bench-sling",
    "sling-linux-amd64",
    {
        "SLING_DISABLE_TELEMETRY": "true",
        "SLING_LOADED_AT_COLUMN": "false",
        "SLING_LOGGING": "NO_COLOR",
    },
)
INGESTR = Tool(
    "ingestr", _ingestr, "bench-ingestr", "ingestr", {"INGESTR_DISABLE_TELEMETRY": "true"}
)
PSQL = Tool("psql", _psql, converts=False)
PGCOPYDB = Tool("pgcopydb", _pgcopydb, converts=False)
SQLLOAD = unavailable("sqlload", "no release of it could be installed")
