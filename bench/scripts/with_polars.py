"""Polars streams files. It reads databases through ConnectorX and writes them through ADBC."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from bench.scripts import Work, preload, run
from bench.task import Task


def prepare(task: Task, dates: str = "parsed") -> Work:
    if task.source.kind == "memory":
        # Polars has a string layout of its own. The conversion is not timed.
        frame = pl.read_ipc(Path(task.source.location).read_bytes())
        return lambda: frame.write_parquet(task.target.location, compression=task.codec)
    if task.source.is_database or task.target.is_database:
        preload("connectorx", "bench.scripts.arrow_io")
    return lambda: _write(_read(task, parse_dates=dates == "parsed"), task)


def _read(task: Task, parse_dates: bool) -> pl.LazyFrame:
    source = task.source
    if source.is_database:
        split = {"partition_on": task.key[0], "partition_num": task.threads}
        return pl.read_database_uri(f"SELECT * FROM {source.table}", source.url, **split).lazy()
    if source.kind == "csv":
        return pl.scan_csv(source.location, try_parse_dates=parse_dates)
    scan = pl.scan_ndjson if source.kind == "jsonl" else pl.scan_parquet
    return scan(source.location)


def _write(frame: pl.LazyFrame, task: Task) -> None:
    target = task.target
    if target.is_database:
        from bench.scripts.arrow_io import ADBC

        if target.kind == "sqlite":
            frame = _plain(frame).cast({pl.Decimal: pl.Float64})
        with ADBC[target.kind].connect(target.location) as db:
            frame.collect().write_database(target.table, db, engine="adbc")
    elif target.kind == "csv":
        _plain(frame).sink_csv(target.location)
    elif task.partition_by:
        folder = pl.PartitionBy(target.location, key=task.partition_by, include_key=False)
        frame.sink_parquet(folder, compression=task.codec, mkdir=True)
    else:
        frame.sink_parquet(target.location, compression=task.codec)


def _plain(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Turns JSON, an extension type, and uuid, which is read as bytes, into text."""
    return frame.select(pl.all().ext.storage()).with_columns(pl.col(pl.Binary).bin.encode("hex"))


if __name__ == "__main__":
    run(prepare)
