"""Files, folders of files, and Arrow data in memory."""

from __future__ import annotations

from pathlib import Path

import duckdb

from bench.stores.base import Store, files_in, warm
from bench.task import Place


class _File(Store):
    kind: str

    def original(self) -> Path:
        raise NotImplementedError

    def source(self) -> Place:
        path = warm(self.original())
        return Place(self.kind, f"{path}/" if path.is_dir() else str(path), self.table)

    def location(self) -> str:
        return str(self.scratch / f"{self.table}.{self.kind}")

    def target(self) -> Place:
        return Place(self.kind, self.location(), self.table)


class Memory(_File):
    kind = "memory"

    def original(self) -> Path:
        return self.data.arrow()


class JsonLines(_File):
    kind = "jsonl"

    def original(self) -> Path:
        return self.data.jsonl()


class Csv(_File):
    kind = "csv"

    def original(self) -> Path:
        return self.data.csv()

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        return read_text(connection, self.location(), header=True)


class Parquet(_File):
    kind = "parquet"

    def original(self) -> Path:
        return self.data.parquet()

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        # Some peers write a folder where one file was asked for.
        parts = [str(f) for f in files_in(Path(self.location())) if f.suffix == ".parquet"]
        return connection.read_parquet(parts)


class SmallFiles(Parquet):
    def original(self) -> Path:
        return self.data.small_files()


class Partitions(Parquet):
    partitioned = True

    def location(self) -> str:
        return f"{self.scratch / self.table}/"

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        folders = "/".join(f"{column}=*" for column in self.data.table.partition_by)
        parts = f"{self.location()}{folders}/*.parquet"
        return connection.read_parquet(parts, hive_partitioning=True)


def read_text(
    connection: duckdb.DuckDBPyConnection, path: str, **options: object
) -> duckdb.DuckDBPyRelation:
    """Reads RFC 4180 CSV as text. An empty field is NULL unless it is quoted."""
    dialect = {"sep": ",", "quotechar": '"', "escapechar": '"'}
    return connection.read_csv(
        path, all_varchar=True, allow_quoted_nulls=False, **dialect, **options
    )
