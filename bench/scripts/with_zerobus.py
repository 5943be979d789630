"""The official SDK's side of the route `ingest`, and a bare Flight DoPut.

arrow|json|flight ADDRESS INPUT BATCH_ROWS PASSES prints what bench_ingest_client does.
sink PORT is a Flight server that stores nothing.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import flight
from zerobus import HeadersProvider, TableProperties, ZerobusSdk

TABLE = "bench.bench.rows"


class Headers(HeadersProvider):  # type: ignore[misc]
    def get_headers(self) -> list[tuple[str, str]]:
        return [("authorization", "Bearer none"), ("x-databricks-zerobus-table-name", TABLE)]


class Sink(flight.FlightServerBase):  # type: ignore[misc]
    def do_put(self, _context: Any, _descriptor: Any, reader: Any, _writer: Any) -> None:
        for _ in reader:
            pass


def open_stream(kind: str, address: str, first: Any) -> tuple[Any, Callable[[Any], object]]:
    if kind == "flight":
        descriptor = flight.FlightDescriptor.for_path(TABLE)
        writer, _ = flight.connect(f"grpc://{address}").do_put(descriptor, first.schema)
        return writer, writer.write_batch
    sdk = ZerobusSdk(f"http://{address}", f"http://{address}")
    if kind == "arrow":
        stream = sdk.create_arrow_stream_with_headers_provider(TABLE, first.schema, Headers())
        return stream, stream.ingest_batch
    stream = sdk.create_stream(table_properties=TableProperties(TABLE), headers_provider=Headers())
    return stream, stream.ingest_records_offset


def send(kind: str, address: str, path: Path, rows: int, passes: int) -> None:
    if kind == "json":
        lines = path.read_text().splitlines()
        batches = [lines[first : first + rows] for first in range(0, len(lines), rows)]
        size = path.stat().st_size
    else:
        table = pa.ipc.open_file(path).read_all()
        batches, size = table.to_batches(rows), table.nbytes
    wall, cpu = time.perf_counter(), time.process_time()
    stream, ingest = open_stream(kind, address, batches[0])
    for batch in batches * passes:
        ingest(batch)
    stream.close()
    spent = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    print(json.dumps({"rows": passes * sum(map(len, batches)), "bytes": passes * size, **spent}))


if __name__ == "__main__":
    if sys.argv[1] == "sink":
        Sink(f"grpc://127.0.0.1:{sys.argv[2]}").serve()
    else:
        send(sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]), int(sys.argv[5]))
