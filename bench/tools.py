"""bowshot, the floor and the peers: the commands by which each does a task."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import programs, sling
from bench.measure import Command
from bench.stores.base import Store
from bench.stores.postgres import Postgres
from bench.task import EVERY_TABLE, Place, Task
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
    if source.table == EVERY_TABLE:
        return [_replicate(programs.BOWSHOT, trial)]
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
    settings = sling.environment(trial.target.scratch) | {
        "SLING_LOADED_AT_COLUMN": "false",
        # Does not count the bytes that it writes, which costs time.
        "SLING_PROCESS_BW": "false",
        # Skips the staging table, and with it the promise of all or nothing.
        "SLING_DIRECT_INSERT": json.dumps(not task.merge),
    }
    if source.table == EVERY_TABLE:
        return [_with(settings, _replicate(sling.install(), trial))]
    return [_with(settings, [sling.install(), "run", *_given(flags)])]


def _replicate(program: Path, trial: Trial) -> Command:
    """bowshot and Sling are given the same file and the same connections."""
    task, target = trial.task, trial.task.target
    connections = {"SOURCE": _without_tls(task.source)}
    defaults: dict[str, object] = {"mode": "full-refresh"}
    if target.is_database:
        connections["TARGET"] = _without_tls(target)
        defaults["object"] = "public.{stream_table}"
    else:
        defaults["object"] = f"file://{target.location}{{stream_table}}.parquet"
    if task.merge:
        defaults |= {"mode": "incremental", "primary_key": task.key, "update_key": task.key[0]}
    ends = {"source": "SOURCE", "target": "TARGET" if target.is_database else "LOCAL"}
    file = trial.target.scratch / "replication.yaml"
    file.write_text(json.dumps({**ends, "defaults": defaults, "streams": {"public.*": None}}))
    return _with(connections, [program, "run", "-r", file])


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
        "--extract-parallelism": str(task.threads),
        "--progress": "log",
    }
    # ingestr downloads DuckDB's driver unless one is installed.
    manifest = trial.target.scratch / ".config/adbc/drivers/duckdb.toml"
    manifest.parent.mkdir(parents=True)
    library = conda("build") / "lib/libduckdb.so"
    manifest.write_text(f"[Driver]\nentrypoint = 'duckdb_adbc_init'\nshared = '{library}'\n")
    ingestr = venv("bench-ingestr") / "bin/ingestr"
    # That driver needs a newer C++ library than the system may have.
    libraries = {"LD_LIBRARY_PATH": str(library.parent)} if target.kind == "duckdb" else {}
    return [_with(libraries, [ingestr, "ingest", "--yes", "--no-load-timestamp", *_given(flags)])]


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


def _with(variables: Mapping[str, str], command: Command) -> Command:
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *command]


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
SLING = Tool("sling", _sling, "bench-sling", "sling-linux-amd64")
INGESTR = Tool(
    "ingestr", _ingestr, "bench-ingestr", "ingestr", {"INGESTR_DISABLE_TELEMETRY": "true"}
)
PSQL = Tool("psql", _psql, converts=False)
PGCOPYDB = Tool("pgcopydb", _pgcopydb, converts=False)
SQLLOAD = unavailable("sqlload", "no release of it could be installed")
