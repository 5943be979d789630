"""What every end of a route provides."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import pyarrow as pa

from bench.data import Data
from bench.measure import Command
from bench.task import Place

THREADS = len(os.sched_getaffinity(0))


class Servers(contextlib.ExitStack):
    """Starts each server when it is first needed, and stops them all at the end."""

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[object, Any] = {}

    def get[T](self, start: Callable[[], contextlib.AbstractContextManager[T]]) -> T:
        if start not in self._running:
            self._running[start] = self.enter_context(start())
        server: T = self._running[start]
        return server


@dataclass
class Store:
    """One table at one end. A store that is only ever a source or a target has only that half."""

    data: Data
    servers: Servers
    # Is emptied before every run.
    scratch: Path

    # The conda environment of its server, which is installed while there is still a network.
    environment: ClassVar[str] = ""
    # Whether, as a target, it holds rows already, and is to be merged into.
    merges: ClassVar[bool] = False
    # Whether, as a target, it is to be split by the table's partition columns.
    partitioned: ClassVar[bool] = False

    @property
    def table(self) -> str:
        return self.data.table.name

    def source(self) -> Place:
        """Returns the table, made if it is missing and brought into memory."""
        raise NotImplementedError

    def target(self) -> Place:
        """Returns the place for one output, cleared of the last one."""
        raise NotImplementedError

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        """Returns the output, through none of bowshot's code."""
        raise NotImplementedError

    def expected(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        """Returns what a right output holds."""
        return connection.read_parquet(str(self.data.parquet()))

    def size(self) -> int:
        """Returns the output's size in bytes."""
        return sum(file.stat().st_size for file in files_in(Path(self.location())))

    def location(self) -> str:
        """Returns the output's path or URL."""
        raise NotImplementedError

    def release(self) -> None:
        """Ends what a stopped tool left running in the server."""

    def read_floor(self) -> list[Command]:
        """Returns commands that together read the source as fast as it allows, and keep nothing."""
        return []

    def load_floor(self) -> list[Command]:
        """Returns commands that together fill a cleared target from ready-made data."""
        return []

    @property
    def has_load_floor(self) -> bool:
        """Whether the floor writes to this target, and so leaves an output to check."""
        return type(self).load_floor is not Store.load_floor

    def columns(self, types: dict[str, str]) -> str:
        """Returns column definitions, given the SQL for each Arrow type."""
        return ", ".join(
            f"{field.name} {_sql_type(field.type, types)}{'' if field.nullable else ' NOT NULL'}"
            for field in self.data.schema()
        )


def _sql_type(kind: pa.DataType, types: dict[str, str]) -> str:
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision}, {kind.scale})"
    return types[str(kind)]


def files_in(path: Path) -> list[Path]:
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def warm(path: Path) -> Path:
    """Reads a file or a folder into the page cache, so that the first tool is not the slowest."""
    for file in files_in(path):
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass
    return path
