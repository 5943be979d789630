"""Arrow readers and writers that several peers' scripts share."""

from __future__ import annotations

import adbc_driver_duckdb.dbapi
import adbc_driver_postgresql.dbapi
import adbc_driver_sqlite.dbapi
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq

from bench.scripts import preload
from bench.task import Place, Task

preload("pandas")

ADBC = {
    "postgres": adbc_driver_postgresql.dbapi,
    "sqlite": adbc_driver_sqlite.dbapi,
    "duckdb": adbc_driver_duckdb.dbapi,
}


def load(source: Place) -> pa.Table:
    with pa.OSFile(source.location) as file:
        return pa.ipc.open_file(file).read_all()


def read_file(source: Place) -> pa.RecordBatchReader:
    if source.kind == "csv":
        return pyarrow.csv.open_csv(
            source.location,
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(
                strings_can_be_null=True, quoted_strings_can_be_null=False, null_values=[""]
            ),
        )
    return pyarrow.dataset.dataset(source.location).scanner().to_reader()


def write(batches: pa.RecordBatchReader, task: Task) -> None:
    target = task.target
    if target.is_database:
        with ADBC[target.kind].connect(target.location) as db, db.cursor() as cursor:
            cursor.adbc_ingest(target.table, batches)
            db.commit()
        return
    with pq.ParquetWriter(
        target.location, batches.schema, compression=task.codec, store_decimal_as_integer=True
    ) as writer:
        for batch in batches:
            writer.write_batch(batch)
