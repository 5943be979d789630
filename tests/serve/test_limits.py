"""What a client is told when it goes too far, and what that costs the server."""

import json
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.serve.test_clients import put
from tools.dev.environments import venv


def call(server, case):
    script = [venv("ingest") / "bin/python", Path(__file__).with_name("raw_client.py")]
    done = subprocess.run([*script, server.address, case], env={}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def test_a_schema_refusal_carries_its_causes(serving):
    schema = pa.schema([pa.field("n", pa.int64(), nullable=False), ("s", pa.utf8())])
    with serving(["lake/"]) as server:
        put(server, "t", schema.empty_table())
        short, long = call(server, "mismatch")
    assert short == {
        "code": "INVALID_ARGUMENT",
        "message": 'column "s" is double, but string in the table; column "n" is required',
        "reason": "SCHEMA_VALIDATION_FAILED",
        "domain": "zerobus.databricks.com",
        "error_code": "8001",
        "causes": "MISSING_REQUIRED_COLUMN,TYPE_INCOMPATIBLE",
    }
    assert long["causes"] == "FIELD_NOT_IN_TABLE," + short["causes"]


def test_a_message_over_the_limit_is_not_expanded(serving):
    with serving(["lake/"]) as server:
        before = peak_bytes(server)
        plain, compressed = call(server, "oversized")
        assert peak_bytes(server) - before < 64 << 20
    assert plain["code"] == "RESOURCE_EXHAUSTED"
    assert compressed["code"] == "UNIMPLEMENTED"


def test_empty_json_records_are_rows_of_nulls_up_to_a_limit(serving, tmp_path):
    with serving(["lake/"]) as server:
        put(server, "t", pa.schema((f"c{i}", pa.int8()) for i in range(500)).empty_table())
        few, many = call(server, "empty_records")
    assert few["code"] == "OK"
    assert pq.read_table(tmp_path / "lake/t")["c0"].to_pylist() == [None] * 3
    assert many == {"code": "OUT_OF_RANGE", "message": "a request has more than 16 million values"}


def test_streams_beyond_the_limit_are_told_to_come_back(serving):
    with serving(["lake/", "--max-streams", "1"]) as server:
        first, second = call(server, "one_stream_too_many")
    assert (first["code"], second["code"]) == ("OK", "RESOURCE_EXHAUSTED")
    assert "limit of streams" in second["message"]
