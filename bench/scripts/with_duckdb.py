"""DuckDB, with its extensions for databases. It may change the order of rows, which is faster."""

from __future__ import annotations

import sysconfig
from pathlib import Path

import duckdb

from bench.scripts import Work, run
from bench.task import Place, Task

_READERS = {
    "parquet": "read_parquet('{}')",
    "csv": "read_csv('{}', allow_quoted_nulls = false)",
    "jsonl": "read_ndjson_auto('{}')",
}


def prepare(task: Task, parquet_version: str = "v1") -> Work:
    settings = {"preserve_insertion_order": False, "autoinstall_known_extensions": False}
    db = duckdb.connect(config=settings)
    db.execute("SET enable_progress_bar = false")
    ends = {"source": task.source, "target": task.target}
    for kind in {end.kind for end in ends.values() if end.is_database} - {"duckdb"}:
        packages = Path(sysconfig.get_path("purelib"))
        db.load_extension(str(next(packages.glob(f"*/*/*/{kind}_scanner.duckdb_extension"))))
    if task.source.kind == "memory":
        # The environment with the extensions has no pyarrow.
        from bench.scripts.arrow_io import load

        db.register("memory_table", load(task.source))

    statements = [_attach(end, name) for name, end in ends.items() if end.is_database]
    statements.append(_write(_rows(task.source), task, parquet_version))

    def copy() -> None:
        db.execute("; ".join(statements))
        db.close()

    return copy


def _attach(place: Place, name: str) -> str:
    plain = "?ssl-mode=disabled" if place.kind == "mysql" else ""
    return f"ATTACH '{place.location}{plain}' AS {name} (TYPE {place.kind})"


def _rows(source: Place) -> str:
    if source.is_database:
        return f"source.{source.qualified_table}"
    if source.kind == "memory":
        return "memory_table"
    files = f"{source.location}*" if source.location.endswith("/") else source.location
    return _READERS[source.kind].format(files)


def _write(rows: str, task: Task, parquet_version: str) -> str:
    target = task.target
    if task.merge:
        return (
            f"MERGE INTO target.{target.qualified_table} USING {rows} USING ({', '.join(task.key)})"
            " WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
        )
    if target.is_database:
        return f"CREATE TABLE target.{target.qualified_table} AS FROM {rows}"
    options = [f"FORMAT {target.kind}"]
    if target.kind == "parquet":
        options.append(f"COMPRESSION {task.codec}, PARQUET_VERSION {parquet_version}")
    if task.partition_by:
        options.append(f"PARTITION_BY ({', '.join(task.partition_by)})")
    return f"COPY (FROM {rows}) TO '{target.location}' ({', '.join(options)})"


if __name__ == "__main__":
    run(prepare)
