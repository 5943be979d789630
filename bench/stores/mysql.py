"""MySQL. Each source is a database of its own, kept between sessions."""

from __future__ import annotations

import contextlib
from pathlib import Path

import duckdb

from bench.data import CACHE, connect_duckdb
from bench.measure import Command
from bench.programs import native
from bench.stores.base import THREADS, Store, warm
from bench.stores.files import read_text
from bench.task import Place
from tools.servers.mysql import MySql as Server
from tools.servers.mysql import mysql_server

# The tables stay in memory, and neither the disk nor background work decides a result.
SETTINGS = {
    "innodb-buffer-pool-size": "2G",
    "innodb-redo-log-capacity": "2G",
    "innodb-doublewrite": "OFF",
    "innodb-flush-method": "nosync",
    "innodb-buffer-pool-load-at-startup": "OFF",
    "skip-log-bin": "ON",
    "performance-schema": "OFF",
    "character-set-server": "utf8mb4",
    "default-time-zone": "+00:00",
    "secure-file-priv": "",
}
_TYPES = {
    "int32": "int",
    "int64": "bigint",
    "double": "double",
    "bool": "boolean",
    "string": "varchar(1000)",
    "date32[day]": "date",
    "timestamp[us]": "datetime(6)",
    "timestamp[us, tz=UTC]": "timestamp(6)",
    "extension<arrow.uuid>": "char(36)",
    "extension<arrow.json>": "json",
}
# How DuckDB spells the types that LOAD DATA would otherwise misread.
_LOADED_AS = {"bool": "INTEGER", "timestamp[us, tz=UTC]": "TIMESTAMP"}
_TARGET = "target"


def _start() -> contextlib.AbstractContextManager[Server]:
    return mysql_server(SETTINGS, folder=CACHE / "mysql")


class MySql(Store):
    environment = "mysql"

    @property
    def server(self) -> Server:
        return self.servers.get(_start)

    def source(self) -> Place:
        database, key = self.data.name, ", ".join(self.data.table.key)
        self.server.sql(f"CREATE DATABASE IF NOT EXISTS {database}")
        if not self.server.sql(f"SHOW TABLES LIKE '{self.table}'", database):
            self.server.sql(
                "DROP TABLE IF EXISTS loading;"
                f" CREATE TABLE loading ({self.columns(_TYPES)}, PRIMARY KEY ({key}));"
                f" {self._load('loading', 0, 1)}; ANALYZE TABLE loading;"
                f" RENAME TABLE loading TO {self.table}",
                database,
            )
        self.server.sql(f"SELECT count(*) FROM {self.table}", database)
        return Place("mysql", self.server.url(database), self.table)

    def location(self) -> str:
        return self.server.url(_TARGET)

    def target(self) -> Place:
        self.server.sql(f"DROP DATABASE IF EXISTS {_TARGET}; CREATE DATABASE {_TARGET}")
        return Place("mysql", self.location(), self.table)

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        listing = self.server.sql(f"SHOW COLUMNS FROM {self.table}", _TARGET).splitlines()
        types = dict(line.split("\t")[:2] for line in listing)
        fields = ", ".join(_as_csv_field(f"`{name}`", kind) for name, kind in types.items())
        path = self.scratch / "read-back.csv"
        self.server.sql(
            f"SELECT {fields} FROM {self.table}"
            f" INTO OUTFILE '{path}' FIELDS TERMINATED BY ',' ESCAPED BY ''",
            _TARGET,
        )
        return read_text(connection, str(path), header=False, names=list(types), na_values="NULL")

    def size(self) -> int:
        return (self.server.data / _TARGET / f"{self.table}.ibd").stat().st_size

    def release(self) -> None:
        others = (
            "FROM information_schema.processlist WHERE id <> connection_id() AND db IS NOT NULL"
        )
        for statement in self.server.sql(f"SELECT concat('KILL ', id) {others}").splitlines():
            # The session may have ended by itself since.
            with contextlib.suppress(RuntimeError):
                self.server.sql(statement)

    def read_floor(self) -> list[Command]:
        login = [str(self.server.port), self.server.password, self.data.name]
        return [[native("mysql_floor"), *login, self.table, self.data.table.key[0], str(THREADS)]]

    def load_floor(self) -> list[Command]:
        self.server.sql(f"CREATE TABLE {self.table} ({self.columns(_TYPES)})", _TARGET)
        loads = [self._load(self.table, part, THREADS) for part in range(THREADS)]
        return [[*self.server.client(_TARGET), f"--execute={load}"] for load in loads]

    def _load(self, table: str, part: int, parts: int) -> str:
        """Returns the statement that loads an even share of the rows from a ready-made file."""

        def export(path: Path) -> None:
            casts = {f.name: _LOADED_AS.get(str(f.type)) for f in self.data.schema()}
            rows = connect_duckdb().read_parquet(str(self.data.parquet()), file_row_number=True)
            share = rows.filter(f"file_row_number % {parts} = {part}")
            fields = share.project(", ".join(f"{n}::{to}" if to else n for n, to in casts.items()))
            fields.write_csv(str(path), header=False, na_rep="NULL")

        path = warm(self.data.file(f".{part + 1}of{parts}.mysql.csv", export))
        dialect = "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY ''"
        return f"LOAD DATA INFILE '{path}' INTO TABLE {table} CHARACTER SET utf8mb4 {dialect}"


def _as_csv_field(column: str, kind: str) -> str:
    if kind == "binary(16)":
        return f"bin_to_uuid({column})"
    if any(word in kind for word in ("char", "text", "json", "binary", "blob")):
        return f"""concat('"', replace({column}, '"', '""'), '"')"""
    return column
