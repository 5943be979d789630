"""A table at one size, in each file form that a route reads. Files are made once and kept."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from bench.tables import Table
from tools.dev.environments import HOME

# Raise the version when a generator or a stored form changes.
CACHE = HOME / "bench" / "v1"
BATCH_ROWS = 122_880
SMALL_FILE_ROWS = 200


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """Returns `path`, which `make` first writes under another name if it is missing."""
    if not path.exists():
        print(f"Making {path}", file=sys.stderr, flush=True)
        partial = path.with_name(f"partial-{path.name}")
        remove(partial)
        path.parent.mkdir(parents=True, exist_ok=True)
        make(partial)
        partial.rename(path)
    return path


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def connect_duckdb() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


@dataclass(frozen=True)
class Data:
    table: Table
    # The size asked for. lineitem comes within a few rows in a thousand of it.
    rows: int

    @property
    def name(self) -> str:
        return f"{self.table.name}_{self.rows}"

    def file(self, suffix: str, make: Callable[[Path], object]) -> Path:
        return cached(CACHE / self.name / f"{self.table.name}{suffix}", make)

    def schema(self) -> pa.Schema:
        return pq.read_schema(self.parquet())

    def parquet(self) -> Path:
        """The form that all others are made from."""
        return self.file(".parquet", lambda to: _write_parquet(self.table.generate(self.rows), to))

    def arrow(self) -> Path:
        def write(path: Path) -> None:
            source = pq.ParquetFile(self.parquet())
            with pa.ipc.new_file(path, source.schema_arrow) as writer:
                for group in range(source.num_row_groups):
                    writer.write_table(source.read_row_group(group).combine_chunks())

        return self.file(".arrow", write)

    def csv(self) -> Path:
        return self.file(".csv", lambda path: self._export(path, "csv"))

    def jsonl(self) -> Path:
        return self.file(".jsonl", lambda path: self._export(path, "json"))

    def small_files(self) -> Path:
        def write(folder: Path) -> None:
            folder.mkdir()
            table = pq.read_table(self.parquet())
            count = max(1, self.rows // SMALL_FILE_ROWS)
            for part in range(count):
                start, end = (len(table) * p // count for p in (part, part + 1))
                _write_parquet(table[start:end], folder / f"{part:05}.parquet")

        return self.file("-small-files", write)

    def _export(self, path: Path, form: str) -> None:
        connect_duckdb().execute(
            f"COPY (FROM read_parquet($source)) TO $target (FORMAT {form})",
            {"source": str(self.parquet()), "target": str(path)},
        )


def _write_parquet(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, row_group_size=BATCH_ROWS, store_decimal_as_integer=True)
