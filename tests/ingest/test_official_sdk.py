"""Holds our headers, token requests and frames against those of the official client."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import feather

from tests.support.command import BOWSHOT, BUILD
from tools.dev.environments import venv


@pytest.fixture
def official(stage, can_isolate):
    if not can_isolate:
        pytest.skip("the official client runs only in a network namespace")
    script = [venv("ingest") / "bin/python", Path(__file__).with_name("official_client.py")]
    return lambda kind, *rest: stage(*script, kind, "{grpc}", "{oauth}", *rest)


def shared_headers(call, *ignored):
    own = ("user-agent", "x-bowshot-producer", "x-bowshot-durable", *ignored)
    return {name: value for name, value in call["headers"].items() if name not in own}


def test_arrow_with_oauth(official, stage, tmp_path):
    table = pa.table({"n": [1, None, 3], "s": pa.array(["a", "é", None]).dictionary_encode()})
    feather.write_feather(table, tmp_path / "in.arrow", compression="uncompressed")
    theirs = official("arrow", "in.arrow")
    target = ["grpc://id:hunter22@{grpc}", "--oauth-url", "{oauth}", "--into", "a.b.c"]
    ours = stage(BOWSHOT, "copy", "in.arrow", *target)

    for seen in (ours, theirs):
        (request,) = seen.tokens
        request["authorization_details"] = json.loads(request["authorization_details"])
    assert ours.tokens == theirs.tokens
    (our_call,), (their_call,) = ours.calls, theirs.calls
    assert our_call["method"] == their_call["method"]
    assert shared_headers(our_call) == shared_headers(their_call)
    assert our_call["headers"]["user-agent"].startswith("bowshot/")
    assert our_call["frames"] == their_call["frames"]
    our_rows, their_rows = (pa.ipc.open_stream(c["ipc"]).read_all() for c in (our_call, their_call))
    assert our_rows.equals(their_rows)
    assert our_rows.to_pydict() == table.to_pydict()


@pytest.mark.parametrize("batch_rows", ["1", "3"])
def test_json_is_the_same_byte_for_byte(official, stage, tmp_path, batch_rows):
    (tmp_path / "in.jsonl").write_text('{"n": 1}\n{"s": "%s"}\n{}\n' % ("long" * 2000))
    (theirs,) = official("json", "in.jsonl", batch_rows).calls
    client = [BUILD / "bench/native/bench_ingest_client", "json", "grpc://{grpc}", "a.b.c"]
    (ours,) = stage(*client, "in.jsonl", batch_rows, 1, 1, "waiting").calls

    assert ours["method"] == theirs["method"]
    assert shared_headers(ours) == shared_headers(theirs, "authorization")
    assert ours["frames"] == theirs["frames"]


def test_protobuf_is_what_the_unit_tests_expect_of_us(official):
    (theirs,) = official("proto").calls
    assert theirs["frames"] == [
        b"\n\x0e\n\5a.b.c\x1a\3\n\1M \1",
        b"\x12\6\x08\0\x12\2\x08\1",
        b"\x1a\x0c\x08\1\x12\x08\n\2\x08\2\n\2\x08\3",
    ]
