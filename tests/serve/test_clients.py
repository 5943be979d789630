"""Who may send what."""

import base64
import json
import ssl
import subprocess
import urllib.error
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import flight

from tools.dev.environments import conda, venv

LOGIN = {"BOWSHOT_CLIENT_ID": "me", "BOWSHOT_CLIENT_SECRET": "canary-secret"}


def put(server, name, table, compression=None, client=None, headers=()):
    """Sends as stock pyarrow does, and returns once the server has said that all is durable."""
    options = flight.FlightCallOptions(
        write_options=pa.ipc.IpcWriteOptions(compression=compression), headers=list(headers)
    )
    with client or flight.connect(f"grpc://{server.address}") as connection:
        descriptor = flight.FlightDescriptor.for_path(name)
        writer, _ = connection.do_put(descriptor, table.schema, options)
        with writer:
            writer.write_table(table)


def test_the_official_sdk_sends_arrow_protobuf_and_json(serving, tmp_path):
    script = [venv("ingest") / "bin/python", Path(__file__).with_name("official_sdk.py")]
    with serving(["lake/"], LOGIN) as server:
        run = [*script, server.address, server.http]
        done = subprocess.run([*run, "canary-secret"], env={}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert subprocess.run([*run, "wrong"], env={}, capture_output=True).returncode != 0
    assert server.process.returncode == 0
    assert "canary" not in server.log.read_text()
    for said in ("idd", "6.5", "no table a.b.none"):
        assert said in done.stdout

    def second(n):
        return datetime.fromtimestamp(n, UTC)

    assert [tuple(row.values()) for row in pq.read_table(tmp_path / "lake/a.b.t").to_pylist()] == [
        (1, "é", datetime(2024, 1, 1, tzinfo=UTC), [-1, 2]),
        (2, None, second(1), [-3]),
        (3, None, second(2), None),
        (4, None, second(3), None),
        (5, "", None, []),
    ]
    assert pq.read_table(tmp_path / "lake/a.b.nested").to_pylist() == [
        {"sizes": [("x", 5)], "inner": {"id": -7}},
        {"sizes": [], "inner": None},
    ]


def test_stock_flight_sends_dictionaries_and_narrower_rows(serving, tmp_path):
    with serving(["lake/"]) as server:
        put(
            server,
            "t",
            pa.table({"n": [1, 2], "s": pa.array(["a", "a"]).dictionary_encode()}),
            "zstd",
        )
        put(server, "T", pa.table({"n": pa.array([3], pa.int8())}))
    assert pq.read_table(tmp_path / "lake/t").to_pydict() == {"n": [1, 2, 3], "s": ["a", "a", None]}


def test_bad_input_is_refused_and_changes_nothing(serving, tmp_path):
    schema = pa.schema([pa.field("n", pa.int32(), nullable=False), ("s", pa.utf8())])
    not_utf8 = pa.array([b"\xff"]).view(pa.utf8())
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 100), ["x" * (1 << 20)])
    with serving(["lake/"]) as server:
        put(server, "t", pa.table({"n": [1], "s": ["a"]}, schema))
        for name, columns, message in (
            ("../up", {"n": [1]}, "a table's name"),
            ("hollow", {"n": pa.array([{}], pa.struct([]))}, "struct<> is not supported"),
            ("/abs", {"n": [1]}, "a table's name"),
            (
                "t",
                {"s": [1.5], "x": [1]},
                '"s" is double.*"x" is not in the table.*"n" is required',
            ),
            ("t", {"n": [1 << 40]}, "1099511627776 does not fit"),
            ("t", {"n": pa.array([None], pa.int32())}, "NULL"),
            ("t", {"n": [1], "s": not_utf8}, "UTF8"),
            ("t", {"n": [1] * 100, "s": repeated}, "64 MiB"),
            ("t", {"n": [1], "s": ["x" * (65 << 20)]}, "64 MiB"),
        ):
            with pytest.raises((pa.ArrowException, flight.FlightError), match=message):
                put(server, name, pa.table(columns), "lz4")
    assert pq.read_table(tmp_path / "lake/t").num_rows == 1
    assert sorted(path.name for path in tmp_path.glob("**/lake/*")) == ["_log", "t"]


def test_other_addresses_need_tls_and_credentials(bowshot):
    for flags in (["--listen", "0.0.0.0:0"], ["--http", "0.0.0.0:0"]):
        assert "needs --tls-cert" in bowshot.run("serve", "lake/", *flags, code=2).stderr


def test_tls_with_tokens(serving, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run(
        [
            conda("postgres") / "bin/openssl",
            *request.split(),
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    trust = ssl.create_default_context(cafile=tmp_path / "cert")
    with serving(["lake/", "--tls-cert", "cert", "--tls-key", "key"], LOGIN) as server:

        def token(secret):
            login = {"Authorization": "Basic " + base64.b64encode(b"me:" + secret).decode()}
            ask = urllib.request.Request(f"https://{server.http}/oidc/v1/token", b"", login)
            return json.load(urllib.request.urlopen(ask, context=trust))["access_token"]

        def send(bearer):
            roots = (tmp_path / "cert").read_bytes()
            client = flight.connect(f"grpc+tls://{server.address}", tls_root_certs=roots)
            headers = [(b"authorization", f"Bearer {bearer}".encode())]
            put(server, "t", pa.table({"n": [1]}), client=client, headers=headers)

        with pytest.raises(urllib.error.HTTPError, match="401"):
            token(b"wrong")
        with pytest.raises(flight.FlightUnauthenticatedError):
            send("9" + token(b"canary-secret"))
        send(token(b"canary-secret"))
    assert pq.read_table(tmp_path / "lake/t").num_rows == 1
