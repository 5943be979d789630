"""The databases that are a file: SQLite and DuckDB."""

from __future__ import annotations

import collections
import contextlib
import sqlite3
from pathlib import Path

import adbc_driver_sqlite.dbapi
import duckdb

from bench.data import connect_duckdb
from bench.measure import Command
from bench.programs import duckdb_shell, native
from bench.stores.base import THREADS, Store, warm
from bench.task import Place

_SQLITE_TYPES = collections.defaultdict(
    lambda: "text",
    {
        "int32": "integer",
        "int64": "integer",
        "double": "real",
        "bool": "boolean",
        "date32[day]": "date",
        "timestamp[us]": "datetime",
    },
)


class Sqlite(Store):
    def source(self) -> Place:
        return Place("sqlite", str(self._original()), self.table)

    def location(self) -> str:
        return str(self.scratch / "target.sqlite")

    def target(self) -> Place:
        return Place("sqlite", self.location(), self.table)

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        with adbc_driver_sqlite.dbapi.connect(self.location()) as db, db.cursor() as cursor:
            # The driver takes its types from the first batch, so that batch holds every row.
            rows = cursor.execute(f"SELECT count(*) FROM {self.table}").fetchall()[0][0]
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(rows + 1)})
            table = cursor.execute(f"SELECT * FROM {self.table}").fetch_arrow_table()
        return connection.from_arrow(table)

    def read_floor(self) -> list[Command]:
        return [[native("sqlite_floor"), "read", self._original(), self.table, str(THREADS)]]

    def load_floor(self) -> list[Command]:
        return [[native("sqlite_floor"), "load", self._original(), self.table, self.location()]]

    def _original(self) -> Path:
        def write(path: Path) -> None:
            schema = self.data.schema()
            kept = ("int32", "int64", "double", "bool")
            values = [f.name if str(f.type) in kept else f"{f.name}::VARCHAR" for f in schema]
            rows = self.expected(connect_duckdb()).project(", ".join(values))
            insert = f"INSERT INTO {self.table} VALUES ({', '.join('?' * len(schema))})"
            with contextlib.closing(sqlite3.connect(path)) as db, db:
                db.execute(f"CREATE TABLE {self.table} ({self.columns(_SQLITE_TYPES)})")
                for batch in rows.to_arrow_reader(10_000):
                    db.executemany(insert, zip(*batch.to_pydict().values(), strict=True))

        return warm(self.data.file(".sqlite", write))


class DuckDb(Store):
    def location(self) -> str:
        return str(self.scratch / "target.duckdb")

    def target(self) -> Place:
        return Place("duckdb", self.location(), self.table)

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        connection.execute(f"ATTACH '{self.location()}' AS output (READ_ONLY)")
        return connection.sql(f"FROM output.main.{self.table}")

    def load_floor(self) -> list[Command]:
        load = f"CREATE TABLE {self.table} AS FROM '{warm(self.data.parquet())}'"
        return [[duckdb_shell(), self.location(), f"SET preserve_insertion_order = false; {load}"]]
