"""JSON as a target."""

import gzip
import json
import math
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# The type, a value, and its JSON.
COLUMNS = {
    'a "name"\n': (pa.string(), 'é"\\\n\0', r'"é\"\\\n\u0000"'),
    "empty": (pa.string(), "", '""'),
    "unsigned": (pa.uint64(), 2**64 - 1, "18446744073709551615"),
    "decimal": (pa.decimal128(38, 20), Decimal("1.00000000000000000001"), "1." + "0" * 19 + "1"),
    "double": (pa.float64(), 0.1, "0.1"),
    "infinite": (pa.float64(), -math.inf, '"-Infinity"'),
    "date": (pa.date32(), date(2024, 2, 29), '"2024-02-29"'),
    "instant": (
        pa.timestamp("us", "UTC"),
        datetime(2024, 1, 2, tzinfo=UTC),
        '"2024-01-02T00:00:00Z"',
    ),
    "binary": (pa.binary(), b"\0\xff", r'"\\x00ff"'),
    "json": (pa.json_(), '{"k":[1,"a"]}', '{"k":[1,"a"]}'),
    "map": (pa.map_(pa.int32(), pa.bool_()), [(1, True), (2, None)], '{"1":true,"2":null}'),
    "nested": (pa.list_(pa.struct({"x": pa.int8()})), [{"x": 1}, None], '[{"x":1},null]'),
}


def test_values_are_exact_and_verify(bowshot):
    arrays = {name: pa.array([value, None], kind) for name, (kind, value, _) in COLUMNS.items()}
    pq.write_table(pa.table(arrays), bowshot.folder / "in.parquet")
    bowshot.copy("in.parquet", "out.jsonl", "--verify")
    first, second = (bowshot.folder / "out.jsonl").read_text().splitlines()
    members = (f"{json.dumps(name)}:{text}" for name, (_, _, text) in COLUMNS.items())
    assert first == "{" + ",".join(members) + "}"
    assert json.loads(second) == dict.fromkeys(COLUMNS)


@pytest.mark.parametrize("count", [0, 1, 300_000])
def test_an_array_of_any_number_of_blocks(bowshot, count):
    rows = pa.table({"n": pa.array(range(count), pa.int64())})
    pq.write_table(rows, bowshot.folder / "in.parquet", row_group_size=50_000)
    bowshot.copy("in.parquet", "out.json.gz", "--threads", 3, "--memory", "12MiB")
    assert json.loads(gzip.decompress((bowshot.folder / "out.json.gz").read_bytes())) == (
        rows.to_pylist()
    )


def test_duckdb_reads_compressed_lines(bowshot):
    (bowshot.folder / "in.json").write_text('[{"s":"","l":[1]},{"s":null}]')
    bowshot.copy("in.json", "out.ndjson.zst")
    rows = duckdb.read_json(str(bowshot.folder / "out.ndjson.zst")).fetchall()
    assert rows == [("", [1]), (None, None)]


def test_csv_gets_values_as_they_are_spelled(bowshot):
    text = '{"n":1.0,"t":"2024-01-02T03:04:05+05:30","o":{"a":1}}\n{"n":1E3,"o":{"b":2}}'
    (bowshot.folder / "in.jsonl").write_text(text)
    assert bowshot.run("copy", "in.jsonl", "-", "--format", "csv").stdout.decode().splitlines() == [
        "n,t,o",
        '1.0,2024-01-02T03:04:05+05:30,"{""a"":1}"',
        '1E3,,"{""b"":2}"',
    ]


def test_verify_reads_the_target_without_the_options_of_the_source(bowshot):
    (bowshot.folder / "in.json").write_text('{"data": [{"a": {"b": 1}}, {"c": [1, "x"]}]}')
    report = bowshot.copy("in.json", "out.json", "--json-rows", "data", "--flatten", "--verify")
    assert report["counts"]["rows verified"] == 2
