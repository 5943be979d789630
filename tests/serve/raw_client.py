"""Makes calls that no SDK would, and prints how each ended, as JSON: ADDRESS CASE."""

import contextlib
import json
import queue
import sys

import grpc
import pyarrow as pa
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory

address, case = sys.argv[1:]
channel = grpc.insecure_channel(address)
PUT = channel.stream_stream("/arrow.flight.protocol.FlightService/DoPut")
RECORDS = channel.stream_stream("/databricks.zerobus.Zerobus/EphemeralStream")
TABLE = [("x-databricks-zerobus-table-name", "t")]


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def schema_frame(**columns):
    return field(2, pa.schema(columns).serialize().to_pybytes()[8:])


def message_class(**fields):
    """Fields are numbered from 1, and each is (type, label)."""
    described = [
        {"name": name, "number": number, "type": kind, "label": label}
        for number, (name, (kind, label)) in enumerate(fields.items(), 1)
    ]
    pool = descriptor_pool.DescriptorPool()
    pool.Add(
        descriptor_pb2.FileDescriptorProto(
            name="m", message_type=[{"name": "M", "field": described}]
        )
    )
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("M"))


def error_info(trailer):
    """Decodes google.rpc.Status, and the ErrorInfo in it."""
    integer, text, binary = (5, 1), (9, 1), (12, 1)
    status = message_class(code=integer, message=text, details=binary).FromString(trailer)
    packed = any_pb2.Any.FromString(status.details).value
    info = message_class(reason=text, domain=text, metadata=(12, 3)).FromString(packed)
    entries = map(message_class(key=text, value=text).FromString, info.metadata)
    assert isinstance(status.message, str), "the message is not UTF-8"
    return {"reason": info.reason, "domain": info.domain} | {e.key: e.value for e in entries}


def outcome(call):
    details = dict(call.trailing_metadata()).get("grpc-status-details-bin")
    ended = {"code": call.code().name, "message": call.details()}
    return ended | (error_info(details) if details else {})


def finish(method, messages, **options):
    call = method(iter(messages), metadata=TABLE, **options)
    with contextlib.suppress(grpc.RpcError):
        list(call)
    return outcome(call)


def mismatch():
    long_names = {"é" * 200 + "x" * i: pa.int8() for i in range(9)}
    return [finish(PUT, [schema_frame(s=pa.float64(), **more)]) for more in ({}, long_names)]


def oversized():
    return [
        finish(PUT, [schema_frame(n=pa.int64()), field(1000, bytes(size))], compression=compression)
        for size, compression in ((11 << 20, None), (128 << 20, grpc.Compression.Gzip))
    ]


def empty_records():
    create = field(1, field(1, b"t") + b"\x20\x02")
    batches = (field(3, b"\x08\x00" + field(3, field(1, b"{}") * n)) for n in (3, 40_000))
    return [finish(RECORDS, [create, batch]) for batch in batches]


def one_stream_too_many():
    frames = queue.Queue()
    frames.put(schema_frame(n=pa.int64()))
    first = PUT(iter(frames.get, None), metadata=TABLE)
    next(first)
    second = finish(PUT, [schema_frame(n=pa.int64())])
    frames.put(None)
    list(first)
    return [outcome(first), second]


print(json.dumps(globals()[case]()))
