"""pyarrow for files, and ADBC's drivers for databases."""

from __future__ import annotations

from bench.scripts import Work, run
from bench.scripts.arrow_io import ADBC, load, read_file, write
from bench.task import Task


def prepare(task: Task) -> Work:
    source = task.source
    if source.kind == "memory":
        table = load(source)
        return lambda: write(table.to_reader(), task)
    if not source.is_database:
        return lambda: write(read_file(source), task)

    def copy() -> None:
        with ADBC[source.kind].connect(source.location) as db, db.cursor() as cursor:
            if source.kind == "sqlite":
                cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "65536"})
            write(cursor.execute(f"SELECT * FROM {source.table}").fetch_record_batch(), task)

    return copy


if __name__ == "__main__":
    run(prepare)
