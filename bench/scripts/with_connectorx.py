"""ConnectorX streams ranges of the key in parallel, and pyarrow or ADBC writes them."""

from __future__ import annotations

import connectorx

from bench.scripts import Work, run
from bench.scripts.arrow_io import write
from bench.task import Task


def prepare(task: Task) -> Work:
    def copy() -> None:
        batches = connectorx.read_sql(
            task.source.url,
            f"SELECT * FROM {task.source.table}",
            return_type="arrow_stream",
            batch_size=65_536,
            partition_on=task.key[0],
            partition_num=task.threads,
        )
        write(batches, task)

    return copy


if __name__ == "__main__":
    run(prepare)
