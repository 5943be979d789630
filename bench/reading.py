"""How long query engines take to read the whole of a Parquet file."""

from __future__ import annotations

import time
from collections.abc import Callable

import polars as pl

from bench.data import connect_duckdb

_MOST_READS = 15
_REPEAT_WITHIN = 1.5

Read = Callable[[], object]


def _in_duckdb(path: str) -> Read:
    connection = connect_duckdb().execute("SET enable_external_file_cache = false")
    # This decodes every value and keeps none.
    return lambda: connection.execute(f"EXPLAIN ANALYZE FROM read_parquet('{path}')").fetchall()


def _in_polars(path: str) -> Read:
    return lambda: pl.read_parquet(path)


READERS = {"duckdb-read": _in_duckdb, "polars-read": _in_polars}


def time_reading(metric: str, path: str) -> float:
    """Returns the seconds of the fastest read."""
    read = READERS[metric](path)
    seconds: list[float] = []
    while len(seconds) < _MOST_READS and sum(seconds) < _REPEAT_WITHIN:
        began = time.monotonic()
        read()
        seconds.append(time.monotonic() - began)
    return min(seconds)
