"""Sends through the official SDK: official_client.py arrow|json|proto GRPC OAUTH [FILE]"""

import sys
from pathlib import Path

import pyarrow as pa
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from zerobus import TableProperties, ZerobusSdk

kind, address, oauth, *files = sys.argv[1:]
sdk = ZerobusSdk(f"http://{address}", oauth)
login = ("id", "hunter22")

if kind == "arrow":
    table = pa.ipc.open_file(files[0]).read_all()
    stream = sdk.create_arrow_stream("a.b.c", table.schema, *login)
    stream.ingest_batch(table)
elif kind == "json":
    stream = sdk.create_stream(*login, TableProperties("a.b.c"))
    lines = Path(files[0]).read_text().splitlines()
    if files[1] == "1":
        for line in lines:
            stream.ingest_record_offset(line)
    else:
        stream.ingest_records_offset(lines)
else:
    descriptor = FileDescriptorProto(message_type=[{"name": "M"}]).SerializeToString()
    stream = sdk.create_stream(*login, TableProperties("a.b.c", descriptor))
    stream.ingest_record_offset(b"\x08\1")
    stream.ingest_records_offset([b"\x08\2", b"\x08\3"])
stream.close()
