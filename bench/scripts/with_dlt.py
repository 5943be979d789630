"""dlt on its Arrow path: ConnectorX or pyarrow extracts, and no row passes through Python."""

from __future__ import annotations

from typing import Any

import dlt
from dlt.sources.sql_database import sql_table

from bench.scripts import Work, preload, run
from bench.scripts.arrow_io import read_file, simplified
from bench.task import Place, Task


def prepare(task: Task) -> Work:
    preload("connectorx", "dlt.common.libs.pyarrow", "psycopg2", "pymysql", "sqlglot.optimizer")
    target = task.target
    pipeline = dlt.pipeline(
        pipeline_name="bench",
        pipelines_dir="pipelines",
        destination=_destination(target),
        dataset_name=target.qualified_table.partition(".")[0],
    )
    options: dict[str, Any] = {"table_name": target.table, "write_disposition": "append"}
    if task.merge:
        options["write_disposition"] = {"disposition": "merge", "strategy": "upsert"}
        options["primary_key"] = task.key
    options["loader_file_format"] = "csv" if target.kind == "postgres" else "parquet"
    return lambda: pipeline.run(_source(task), **options)


def _source(task: Task) -> Any:
    source = task.source
    if not source.is_database:
        return (batch for batch in simplified(read_file(source)))
    return sql_table(
        _sqlalchemy_url(source),
        source.table,
        backend="connectorx",
        chunk_size=100_000,
        backend_kwargs={"conn": source.url, "return_type": "arrow_stream"},
    )


def _destination(target: Place) -> Any:
    if target.kind == "parquet":
        return dlt.destinations.filesystem(target.location)
    if target.kind in ("postgres", "duckdb"):
        return getattr(dlt.destinations, target.kind)(target.location)
    return dlt.destinations.sqlalchemy(_sqlalchemy_url(target))


def _sqlalchemy_url(place: Place) -> str:
    scheme = {"postgres": "postgresql+psycopg2://", "mysql": "mysql+pymysql://"}
    return scheme.get(place.kind, "sqlite:///") + place.url.partition("://")[2]


if __name__ == "__main__":
    run(prepare)
