"""Sends one table as Arrow, protobuf and JSON through the official SDK: ADDRESS HTTP SECRET."""

import json
import sys
from datetime import UTC, datetime

import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from zerobus import TableProperties, ZerobusSdk

address, http, secret = sys.argv[1:]
sdk = ZerobusSdk(f"http://{address}", f"http://{http}")
login = ("me", secret)

at = pa.array([datetime(2024, 1, 1, tzinfo=UTC)], pa.timestamp("us", "UTC"))
rows = pa.table({"id": [1], "name": pa.array(["é"], pa.large_utf8()), "at": at, "tags": [[-1, 2]]})
stream = sdk.create_arrow_stream("a.b.t", rows.schema, *login)
stream.ingest_batch(rows)
stream.close()

INT64, STRING, MESSAGE, SINT32, REPEATED = 3, 9, 11, 17, 3
fields = [
    {"name": "id", "number": 1, "type": INT64, "label": 1},
    {"name": "name", "number": 2, "type": STRING, "label": 1},
    {"name": "at", "number": 3, "type": INT64, "label": 1},
    {"name": "tags", "number": 9, "type": SINT32, "label": REPEATED, "options": {"packed": True}},
]
pair = [
    {"name": "key", "number": 1, "type": STRING, "label": 1},
    {"name": "value", "number": 2, "type": INT64, "label": 1},
]
nested = {
    "name": "M",
    "nested_type": [
        {"name": "SizesEntry", "field": pair, "options": {"map_entry": True}},
        {"name": "Inner", "field": fields[:1]},
    ],
    "field": [
        {
            "name": "sizes",
            "number": 1,
            "type": MESSAGE,
            "label": REPEATED,
            "type_name": ".M.SizesEntry",
        },
        {"name": "inner", "number": 2, "type": MESSAGE, "label": 1, "type_name": ".M.Inner"},
    ],
}
for table, message, records in (
    ("a.b.t", {"name": "M", "field": fields}, [{"id": 2, "at": 1_000_000, "tags": [-3]}]),
    ("a.b.nested", nested, [{"sizes": {"x": 5}, "inner": {"id": -7}}, {}]),
):
    file = descriptor_pb2.FileDescriptorProto(name="m.proto", message_type=[message])
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    make = message_factory.GetMessageClass(pool.FindMessageTypeByName("M"))
    stream = sdk.create_stream(*login, TableProperties(table, file.SerializeToString()))
    stream.ingest_records_offset([make(**record).SerializeToString() for record in records])
    stream.close()

stream = sdk.create_stream(*login, TableProperties("a.b.t"))
stream.ingest_records_offset(
    [
        json.dumps({"id": 3, "at": 2_000_000}, indent=1),
        '{"id": 4, "at": "1970-01-01T01:00:03+01:00"}',
    ]
)
stream.ingest_record_offset(json.dumps({"id": 5, "name": "", "tags": []}))
stream.close()

for table, record in (("a.b.t", '{"idd": 6}'), ("a.b.t", '{"id": 6.5}'), ("a.b.none", "{}")):
    try:
        stream = sdk.create_stream(*login, TableProperties(table))
        stream.wait_for_offset(stream.ingest_record_offset(record))
    except Exception as error:
        print(str(error).replace("\n", " "))
