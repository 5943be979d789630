"""PostgreSQL. Each source is a database of its own, kept between sessions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path

import adbc_driver_postgresql.dbapi
import duckdb
import pyarrow as pa

from bench.data import CACHE
from bench.measure import Command
from bench.programs import native
from bench.stores.base import THREADS, Store, warm
from bench.task import Place
from tools.servers.postgres import Postgres as Server
from tools.servers.postgres import postgres_server, program

# The tables stay in memory, and neither the disk nor background work decides a result.
SETTINGS = {
    "shared_buffers": "2GB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1d",
    "fsync": "off",
    "autovacuum": "off",
    "timezone": "UTC",
}
_TYPES = {
    "int32": "integer",
    "int64": "bigint",
    "double": "double precision",
    "bool": "boolean",
    "string": "text",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
    "extension<arrow.uuid>": "uuid",
    "extension<arrow.json>": "jsonb",
}
TARGET = "target"


def _start() -> contextlib.AbstractContextManager[Server]:
    return postgres_server(SETTINGS, folder=CACHE / "postgres")


class Postgres(Store):
    environment = "postgres"

    @property
    def server(self) -> Server:
        return self.servers.get(_start)

    def source(self) -> Place:
        database = self.source_database()
        self.server.psql(f"SELECT pg_prewarm('{self.table}')", database)
        return Place("postgres", self.server.url(database), self.table)

    def source_database(self) -> str:
        # The index lets peers find the range of keys to split by. As it is no primary key, no
        # tool has to rebuild it in the target.
        index = f"CREATE INDEX ON {self.table} ({self.data.table.key[0]})"
        return self.database(self.data.name, lambda: f"{self.fill()}; {index}")

    def location(self) -> str:
        return self.server.url(TARGET)

    def target(self) -> Place:
        self.recreate(TARGET)
        return Place("postgres", self.location(), self.table)

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        with adbc_driver_postgresql.dbapi.connect(self.location()) as db, db.cursor() as cursor:
            table = cursor.execute(self.query()).fetch_arrow_table()
        # The driver wraps numeric and uuid in extension types that DuckDB does not know.
        plain = [pa.field(f.name, getattr(f.type, "storage_type", f.type)) for f in table.schema]
        return connection.from_arrow(table.cast(pa.schema(plain)))

    def query(self) -> str:
        """Returns the query that reads the output."""
        return f"SELECT * FROM {self.table}"

    def size(self) -> int:
        tables = "pg_stat_user_tables WHERE schemaname = 'public'"
        return int(self.server.psql(f"SELECT sum(pg_table_size(relid)) FROM {tables}", TARGET))

    def release(self) -> None:
        self.server.psql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )

    def read_floor(self) -> list[Command]:
        url = self.server.url(self.source_database())
        return [[native("postgres_floor"), url, self.table, str(THREADS)]]

    def load_floor(self) -> list[Command]:
        self.create_target()
        parts = [self.ready_made(part, THREADS) for part in range(THREADS)]
        return [self.psql(f"COPY {self.table} FROM '{path}' (FORMAT binary)") for path in parts]

    def create_target(self) -> None:
        """Creates the empty table, for a tool that does not."""
        self.server.psql(f"CREATE TABLE {self.table} ({self.columns(_TYPES)})", TARGET)

    def psql(self, statements: str) -> Command:
        return [program("psql"), "--no-psqlrc", f"--command={statements}", self.location()]

    def ready_made(self, part: int, parts: int) -> Path:
        """Returns an even share of the source's rows, in COPY's binary format."""

        def export(path: Path) -> None:
            rows = (
                f"SELECT * FROM {self.table} WHERE (ctid::text::point)[0]::int % {parts} = {part}"
            )
            self.server.psql(f"\\copy ({rows}) TO '{path}' (FORMAT binary)", database)

        database = self.source_database()
        return warm(self.data.file(f".{database}.{part + 1}of{parts}.pgcopy", export))

    def fill(self, where: str = "true") -> str:
        """Returns psql's commands to create the table and load it."""
        options = f"(FORMAT csv, HEADER, FREEZE) WHERE {where}"
        return (
            f"BEGIN; CREATE TABLE {self.table} ({self.columns(_TYPES)});\n"
            f"\\copy {self.table} FROM '{self.data.csv()}' {options}\nCOMMIT"
        )

    def database(self, name: str, script: Callable[[], str]) -> str:
        """Returns `name`, having made that database with the script if it was missing."""
        if not self.server.psql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
            self.recreate("partial")
            self.server.psql(f"CREATE EXTENSION pg_prewarm; {script()}; VACUUM ANALYZE", "partial")
            self.server.psql(f"ALTER DATABASE partial RENAME TO {name}; CHECKPOINT")
        return name

    def recreate(self, database: str, template: str = "template1") -> None:
        self.server.psql(
            f"DROP DATABASE IF EXISTS {database} (FORCE);"
            f" CREATE DATABASE {database} TEMPLATE {template} STRATEGY file_copy"
        )


class PostgresMerge(Postgres):
    """As a source, new versions of a tenth of the rows. As a target, all the old rows."""

    merges = True

    @property
    def _changed(self) -> str:
        return f"{self.data.table.key[0]} % 10 = 3"

    def source_database(self) -> str:
        column, value = self.data.table.change
        update = f"UPDATE {self.table} SET {column} = {value}; VACUUM FULL {self.table}"
        name = f"{self.data.name}_changes"
        return self.database(name, lambda: f"{self.fill(self._changed)}; {update}")

    def target(self) -> Place:
        key = f"ALTER TABLE {self.table} ADD PRIMARY KEY ({', '.join(self.data.table.key)})"
        before = self.database(f"{self.data.name}_before", lambda: f"{self.fill()}; {key}")
        self.recreate(TARGET, template=before)
        self.server.psql(f"SELECT pg_prewarm('{self.table}')", TARGET)
        return Place("postgres", self.location(), self.table)

    def expected(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        column, value = self.data.table.change
        new = f"cast_to_type(if({self._changed}, {value}, {column}), {column})"
        return super().expected(connection).project(f"* REPLACE ({new} AS {column})")

    def load_floor(self) -> list[Command]:
        """One transaction, as a merge that is all or nothing must be."""
        key, names = self.data.table.key, self.data.schema().names
        match = " AND ".join(f"t.{name} = s.{name}" for name in key)
        update = ", ".join(f"{name} = s.{name}" for name in names if name not in key)
        statements = (
            f"CREATE TEMPORARY TABLE s (LIKE {self.table});"
            f" COPY s FROM '{self.ready_made(0, 1)}' (FORMAT binary);"
            " SET enable_hashjoin = off; SET enable_mergejoin = off;"
            f" MERGE INTO {self.table} t USING s ON {match} WHEN MATCHED THEN UPDATE SET {update}"
            " WHEN NOT MATCHED THEN INSERT VALUES (s.*)"
        )
        return [self.psql(statements)]
