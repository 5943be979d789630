"""Arrow readers and writers that several peers' scripts share."""

from __future__ import annotations

import itertools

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


def simplified(
    batches: pa.RecordBatchReader, decimals: pa.DataType | None = None
) -> pa.RecordBatchReader:
    """For writers that lack them, turns JSON and uuid into text, and decimals as asked."""

    def column(values: pa.Array) -> pa.Array:
        if values.type == pa.uuid():
            octets = values.storage.buffers()[1].slice(16 * values.offset, 16 * len(values))
            digits = [values.is_valid().buffers()[1], pa.py_buffer(octets.hex().lower())]
            return pa.Array.from_buffers(pa.binary(32), len(values), digits).cast(pa.string())
        if decimals and pa.types.is_decimal(values.type):
            return values.cast(decimals)
        return getattr(values, "storage", values)

    def batch(rows: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch(list(map(column, rows.columns)), rows.schema.names)

    first = batch(batches.read_next_batch())
    rest = map(batch, batches)
    return pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], rest))


def write(batches: pa.RecordBatchReader, task: Task) -> None:
    target = task.target
    if target.kind == "sqlite":
        batches = simplified(batches, decimals=pa.float64())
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
