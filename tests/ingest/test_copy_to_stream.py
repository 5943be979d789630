"""`bowshot copy` into a scripted server."""

import datetime as dt
import json
import shlex
import subprocess
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.command import BOWSHOT, BUILD
from tools.dev.environments import conda

PLAIN = "grpc://{grpc}"
OAUTH = ("grpc://id:hunter22@{grpc}", "--oauth-url", "{oauth}")
DROP = {"rows": 1, "code": "UNAVAILABLE"}
REJECT = {"code": "UNAUTHENTICATED"}


@pytest.fixture
def copy(stage, tmp_path):
    def run(*args, table=None, **script):
        pq.write_table(table or pa.table({"n": range(5000)}), tmp_path / "events.parquet")
        return stage(BOWSHOT, "copy", "events.parquet", *args, "--recovery-backoff-ms", 1, **script)

    return run


@pytest.fixture
def tls(tmp_path):
    """A key, and its certificate for 127.0.0.1, which is also in ca.pem."""
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    command = [conda("build") / "bin/openssl", *request.split(), *files.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    return (tmp_path / "key.pem").read_bytes(), (tmp_path / "ca.pem").read_bytes()


def rows(call):
    return pa.ipc.open_stream(call["ipc"]).read_all()


@pytest.mark.parametrize("codec", ["none", "lz4", "zstd"])
def test_rows_arrive_in_order(copy, codec):
    table = pa.table({"n": range(300_000), "s": [f"row {n}" for n in range(300_000)]})
    options = ["--ipc-compression", codec, "--grpc-header", "X-Team: data"]
    (call,) = copy(PLAIN, *options, table=table).calls
    assert rows(call).equals(table)
    assert (len(call["ipc"]) < table.nbytes) == (codec != "none")
    assert call["headers"]["x-team"] == "data"
    assert call["headers"]["x-databricks-zerobus-table-name"] == "events"


def test_only_unacknowledged_rows_go_again(copy):
    _, second = copy(PLAIN, calls=[{"rows": 4200, "code": "UNAVAILABLE"}]).calls
    assert rows(second)["n"].to_pylist() == list(range(4200, 5000))


def test_a_failure_says_how_many_rows_are_durable(copy):
    said = copy(PLAIN, calls=[{"rows": 4200, "code": "NOT_FOUND"}], code=1).said
    assert "NOT_FOUND" in said
    assert "4200 rows are durable, and up to 800 more may be" in said


def test_so_does_a_failure_of_the_source(copy):
    table = pa.table({"n": [1, 1 << 40]})
    said = copy(PLAIN, "--columns", "n:smallint", table=table, code=1).said
    assert "does not fit" in said
    assert "0 rows are durable" in said


@pytest.mark.parametrize(
    ("calls", "tokens", "used", "code"),
    [
        pytest.param([DROP], [], [1, 1], 0, id="cached"),
        pytest.param([DROP], [(200, "3600")], [1, 1], 0, id="expiry as text"),
        pytest.param([DROP], [(200, None)], [1, 2], 0, id="no expiry"),
        pytest.param([DROP], [(200, 200)], [1, 2], 0, id="renewed near expiry"),
        pytest.param([DROP], [(200, 200), (503, 0)], [1, 1], 0, id="old token if renewal fails"),
        pytest.param([], [(503, 0)], [2], 0, id="5xx is retried"),
        pytest.param([], [(401, 0)], [], 1, id="4xx is fatal"),
        pytest.param([REJECT], [], [1, 2], 0, id="rejected once"),
        pytest.param([REJECT, REJECT], [], [1, 2], 1, id="rejected twice"),
        pytest.param([REJECT | {"rows": 1}], [], [1], 1, id="rejected in mid-stream"),
    ],
)
def test_oauth(copy, calls, tokens, used, code):
    seen = copy(*OAUTH, calls=calls, tokens=tokens, code=code)
    assert [call["headers"]["authorization"] for call in seen.calls] == [
        f"Bearer token-{number}" for number in used
    ]
    assert "hunter22" not in seen.said
    assert "token-" not in seen.said


def test_tls_needs_a_trusted_certificate(copy, tls):
    (call,) = copy("grpc+tls://{grpc}", "--tls-ca", "ca.pem", tls=tls).calls
    assert rows(call).num_rows == 5000
    refused = copy("grpc+tls://{grpc}", "--recovery-retries", 0, tls=tls, code=1)
    assert not refused.calls
    assert "certificate" in refused.said.lower()


def test_zerobus_gets_the_types_that_it_demands(copy, tls):
    moment = dt.datetime(2024, 1, 2, 3, 4, 5, tzinfo=dt.UTC)
    text = pa.large_string()
    entries = pa.map_(pa.field("keys", text, nullable=False), pa.field("values", pa.int16()))
    columns = [
        ("é", pa.string(), "é", text),
        (b"\0", pa.binary(), b"\0", pa.large_binary()),
        (Decimal("-1.50"), pa.decimal128(9, 2), "-1.50", text),
        (255, pa.uint8(), 255, pa.int16()),
        (2**63 - 1, pa.uint64(), 2**63 - 1, pa.int64()),
        (moment, pa.timestamp("ns", "+02:00"), moment, pa.timestamp("us", "UTC")),
        (1, pa.timestamp("ms"), 1000, pa.timestamp("us")),
        (dt.time(1, 2, 3), pa.time64("us"), "01:02:03", text),
        ('{"a": 1}', pa.json_(), '{"a": 1}', text),
        (bytes(16), pa.uuid(), "00000000-0000-0000-0000-000000000000", text),
        (None, pa.null(), None, text),
        (["a"], pa.list_(pa.string()), ["a"], pa.list_(text)),
        ({"a": "b"}, pa.struct({"a": pa.string()}), {"a": "b"}, pa.struct({"a": text})),
        ([("k", 1)], pa.map_(pa.string(), pa.uint8()), [("k", 1)], entries),
    ]
    given = pa.table({f"c{i}": pa.array([c[0], None], c[1]) for i, c in enumerate(columns)})
    wanted = pa.table({f"c{i}": pa.array([c[2], None], c[3]) for i, c in enumerate(columns)})
    target = ["zerobus://{grpc}", "--into", "a.b.c", "--tls-ca", "ca.pem"]
    login = {"HOST": "{oauth}", "CLIENT_ID": "id", "CLIENT_SECRET": "hunter22"}
    env = {f"DATABRICKS_{name}": value for name, value in login.items()}

    (call,) = copy(*target, table=given, tls=tls, env=env).calls
    assert rows(call).equals(wanted)
    assert all(name in call["ipc"] for name in (b"item", b"entries", b"keys", b"values"))
    assert call["headers"]["authorization"] == "Bearer token-1"

    too_fine = pa.table({"t": pa.array([1], pa.timestamp("ns"))})
    assert "does not fit" in copy(*target, table=too_fine, tls=tls, env=env, code=1).said


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([PLAIN, "--mode", "full-refresh"], "can only add rows"),
        ([PLAIN, "--verify"], "read back"),
        (["grpc://127.0.0.1"], "HOST:PORT"),
        (["grpc://{grpc}/events"], "--into"),
        (["zerobus://{grpc}"], "CATALOG.SCHEMA.TABLE"),
        (["grpc://id:hunter22@{grpc}"], "--oauth-url"),
        (["grpc://id:hunter22@{grpc}", "--oauth-url", "ftp://{grpc}"], "https://"),
        ([PLAIN, "--grpc-header", "hunter22"], "name: value"),
        ([PLAIN, "--ack-timeout-ms", "0"], "above 0"),
    ],
)
def test_wrong_calls_reach_no_server(copy, args, message):
    seen = copy(*args, code=2)
    assert message in seen.said
    assert "hunter22" not in seen.said
    assert not seen.calls + seen.tokens


@pytest.mark.parametrize(
    ("header", "allowed"),
    [
        ("vector", True),
        ("arrow/type_fwd.h", False),
        ("arrow/c/abi.h", False),
        ("grpc/slice.h", False),
        ("google/protobuf/message_lite.h", False),
    ],
)
def test_the_stream_core_cannot_include_a_protocol(tmp_path, header, allowed):
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    (entry,) = (e for e in entries if e["file"].endswith("ingest/stream/ledger.cc"))
    command = shlex.split(entry["command"])
    (tmp_path / "probe.cc").write_text(f"#include <{header}>\n")
    flags = ["-I", conda("build") / "include", "-E", "-Wfatal-errors", tmp_path / "probe.cc"]
    done = subprocess.run(command[: command.index("-o")] + flags, capture_output=True, check=False)
    assert (done.returncode == 0, b"poisoned" not in done.stderr) == (allowed, allowed)
