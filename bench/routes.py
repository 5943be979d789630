"""Every route: its two ends, its tables, its peers and its targets."""

from __future__ import annotations

from dataclasses import dataclass

from bench import tools
from bench.results import CONVERTING_PEERS, MB, PEERS, Target, only
from bench.stores.base import Store
from bench.stores.embedded import DuckDb, Sqlite
from bench.stores.files import Csv, JsonLines, Memory, Parquet, Partitions, SmallFiles
from bench.stores.mysql import MySql
from bench.stores.postgres import Postgres, PostgresMerge
from bench.stores.schemas import ParquetFolder, PostgresSchema, UpToDateSchema
from bench.tools import ADBC, CONNECTORX, DUCKDB, DUCKDB_EXTENDED, POLARS, PYARROW, Tool


@dataclass(frozen=True)
class Case:
    table: str
    rows: int
    targets: tuple[Target, ...]
    codec: str = "snappy"


@dataclass(frozen=True)
class Route:
    name: str
    source: type[Store]
    target: type[Store]
    peers: tuple[Tool, ...]
    cases: tuple[Case, ...]
    # A further name, which selects several routes at once.
    group: str = ""


def _cases(sizes: dict[str, int], *targets: Target, codec: str = "snappy") -> tuple[Case, ...]:
    return tuple(Case(table, rows, targets, codec) for table, rows in sizes.items())


def _times_as_fast(factor: float) -> Target:
    return Target("wall", 1 / factor, PEERS)


def _ahead_of_loaders(factor: float) -> tuple[Target, ...]:
    return tuple(Target("wall", 1 / factor, only(tool)) for tool in (tools.SLING, tools.DLT))


def _replication(name: str, target: type[Store], factor: float) -> Route:
    cases = _cases(_PARTS, Target("wall", 1 / factor, only(tools.SLING)))
    return Route(
        f"replication-{name}", PostgresSchema, target, (tools.SLING,), cases, "replication"
    )


def _memory(megabytes: int) -> Target:
    return Target("memory", megabytes * MB)


_FULL = {"lineitem": 6_000_000, "mixed": 1_000_000}
_LOADED = {"lineitem": 1_000_000, "mixed": 250_000}
_PARTS = {"lineitem": 1_000_000}
_SHAPES = {"mixed": 1_000_000, "wide": 100_000, "nested": 1_000_000, "flights": 336_776}

_FASTEST = _times_as_fast(1)
_NEAR_FLOOR = Target("wall", 1.3, only(tools.FLOOR))
_HALF_THE_CPU = Target("cpu", 0.5, CONVERTING_PEERS)
# "No higher", to within what the peak varies by from one run to the next.
_FLAT_MEMORY = Target("memory", 1.1, only(tools.BOWSHOT_TENTH))
_READS_AS_FAST = (
    Target("duckdb-read", 1.1, only(DUCKDB)),
    Target("polars-read", 1.1, only(POLARS)),
)

_EXPORT = (_NEAR_FLOOR, _FASTEST, _HALF_THE_CPU, *_ahead_of_loaders(3), _memory(200), _FLAT_MEMORY)
_DATABASE = (_NEAR_FLOOR, _FASTEST, *_ahead_of_loaders(2))
_FILE_MEMORY = (_memory(300), _FLAT_MEMORY)
_WRITE_BEST = (_times_as_fast(3), Target("size", 1, PEERS), *_READS_AS_FAST)
_WRITE = (_times_as_fast(2), Target("size", 1.05, PEERS), *_READS_AS_FAST)

_SERVER_CASES = _cases(_LOADED, *_DATABASE, _HALF_THE_CPU, _memory(250))
_SQLITE_CASES = _cases(_LOADED, *_DATABASE, _memory(250))
# DuckDB runs inside the client. Its own memory is taken to be the floor's.
_DUCKDB_CASES = _cases(_LOADED, *_DATABASE, Target("memory-above-floor", 250 * MB))
_TEXT_CASES = _cases(_FULL, _times_as_fast(2), *_FILE_MEMORY)
_WRITE_CASES = (
    *_cases({"lineitem": _FULL["lineitem"]}, *_WRITE_BEST),
    *_cases(_SHAPES, *_WRITE),
    *_cases({"lineitem": _FULL["lineitem"]} | _SHAPES, *_WRITE, codec="zstd"),
)

_ENGINES = (DUCKDB, POLARS)
_LOADERS = (tools.DLT, tools.SLING, tools.INGESTR, tools.SQLLOAD)
_READERS = (DUCKDB_EXTENDED, ADBC, CONNECTORX, POLARS, *_LOADERS)
_WRITERS = (DUCKDB_EXTENDED, ADBC, POLARS, *_LOADERS)

ROUTES = {
    route.name: route
    for route in (
        Route("postgres-parquet", Postgres, Parquet, _READERS, _cases(_FULL, *_EXPORT)),
        Route(
            "parquet-write", Memory, Parquet, (*_ENGINES, tools.DUCKDB_V2, PYARROW), _WRITE_CASES
        ),
        Route(
            "parquet-parquet",
            Parquet,
            Parquet,
            (*_ENGINES, PYARROW),
            _cases(_FULL, _times_as_fast(2), codec="zstd"),
        ),
        Route("parquet-postgres", Parquet, Postgres, _WRITERS, _SERVER_CASES),
        Route("postgres-postgres", Postgres, Postgres, (*_READERS, tools.PGCOPYDB), _SERVER_CASES),
        Route("postgres-duckdb", Postgres, DuckDb, _READERS, _DUCKDB_CASES),
        Route("parquet-sqlite", Parquet, Sqlite, _WRITERS, _SQLITE_CASES),
        Route("sqlite-parquet", Sqlite, Parquet, _READERS, _SQLITE_CASES),
        Route(
            "mysql-parquet",
            MySql,
            Parquet,
            (DUCKDB_EXTENDED, CONNECTORX, POLARS, *_LOADERS),
            _SERVER_CASES,
        ),
        Route("parquet-mysql", Parquet, MySql, (DUCKDB_EXTENDED, *_LOADERS), _SERVER_CASES),
        Route(
            "postgres-merge",
            PostgresMerge,
            PostgresMerge,
            (DUCKDB_EXTENDED, *_LOADERS),
            # Neither DuckDB nor dlt can merge into the uuid and jsonb columns of the mixed table.
            _SERVER_CASES[:1],
        ),
        Route("csv-parquet", Csv, Parquet, (*_ENGINES, tools.POLARS_UNTYPED), _TEXT_CASES),
        Route("jsonl-parquet", JsonLines, Parquet, _ENGINES, _TEXT_CASES),
        Route("parquet-csv", Parquet, Csv, _ENGINES, _TEXT_CASES),
        Route(
            "csv-postgres",
            Csv,
            Postgres,
            (tools.PSQL, *_WRITERS),
            _cases(_LOADED, _FASTEST, *_FILE_MEMORY),
        ),
        Route(
            "parquet-partitioned",
            Parquet,
            Partitions,
            _ENGINES,
            _cases(_FULL, _FASTEST, *_FILE_MEMORY),
        ),
        Route(
            "small-files", SmallFiles, Parquet, _ENGINES, _cases(_PARTS, _FASTEST, *_FILE_MEMORY)
        ),
        _replication("postgres", PostgresSchema, 3),
        _replication("parquet", ParquetFolder, 3),
        _replication("unchanged", UpToDateSchema, 5),
    )
}
