"""DuckDB, and the faults of its ADBC driver that must not show."""

import contextlib
import signal
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LANES = pytest.mark.parametrize("lane", ["auto", "off"])


@pytest.fixture
def duck(open_database):
    return open_database("duckdb")


@pytest.fixture
def export(bowshot, duck, tmp_path):
    def run(*arguments):
        duck.execute("checkpoint")
        bowshot.copy(duck.url, "out.parquet", *arguments)
        return pq.read_table(tmp_path / "out.parquet")

    return run


OWN_TYPES = {
    "hugeint": f"{-(2**127)}",
    "uhugeint": f"{2**128 - 1}",
    "bignum": "'1' || repeat('0', 90)",
    "bit": "'00101'",
    "timetz": "'23:00:00+05:30'",
    "timestamp_s": "'1677-01-01'",
    "timestamp_ns": "'2024-01-01 00:00:00.123456789'",
    "date": "'-infinity'",
    "timestamptz": "'infinity'",
    "timestamp": "'0044-03-15 (BC) 12:00'",
    "time": "'24:00:00'",
    "interval": "'-1 month 2 days 3 microseconds'",
    "enum('a', 'b''c')": "'b''c'",
    "integer[2]": "[1, null]",
    "boolean[]": "[true, false, null]",
    "union(n integer, s varchar)": "union_value(s := '5')",
    'struct("a ""b" hugeint[], c map(uuid, blob))': f"([{2**127 - 1}], map {{uuid(): '\\xff'}})",
}


@LANES
def test_T7_a_copy_within_duckdb_keeps_its_own_types(bowshot, duck, lane):
    declared = ", ".join(f"c{i} {name}" for i, name in enumerate(OWN_TYPES))
    duck.execute(
        f"create table a({declared}); insert into a values ({', '.join(OWN_TYPES.values())});"
        " insert into a default values"
    )

    bowshot.copy(duck.url, duck.url, "--table", "a", "--into", "b", "--lane", lane)
    bowshot.copy(
        duck.url, duck.url, "--table", "a", "--into", "b", "--lane", lane, "--mode", "append"
    )

    assert duck.types("b") == duck.types("a")
    assert duck.rows("select columns(*)::varchar from b") == 2 * duck.rows(
        "select columns(*)::varchar from a"
    )


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("'infinity'::timestamp", "infinity"),
        ("['-infinity'::date]", '["-infinity"]'),
        ("'24:00:00'::time", "24:00:00"),
        ("interval 3000000 hours", "3000000:00:00"),
        ("[interval 3000000 hours]", '["3000000:00:00"]'),
    ],
)
def test_T7_what_arrow_cannot_hold_is_refused_or_read_as_text(bowshot, duck, export, value, text):
    duck.execute(f"create table t as select {value} v")

    assert 'column "v"' in bowshot.refused(duck.url, "out.parquet", "--table", "t")
    assert export("--table", "t", "--columns", "v:text")["v"].to_pylist() == [text]


def test_a_hugeint_has_38_digits_unless_it_needs_more(export):
    assert export("--query", "select sum(5) v")["v"].type == pa.decimal128(38, 0)
    assert export("--query", f"select {2**127 - 1} v")["v"].to_pylist() == [Decimal(2**127 - 1)]


def test_a_table_is_read_in_parts_and_in_order(bowshot, duck, export):
    duck.execute(
        "create table t as from range(400000) t(i); delete from t where i between 5 and 200000"
    )
    arguments = ["--table", "t", "--where", "i % 7 = 0", "--threads", "3"]

    assert len(bowshot.plan(duck.url, "out.parquet", *arguments)["splits"]) > 1
    assert export(*arguments)["i"].to_pylist() == [0, *range(200004, 400000, 7)]


def test_X2_an_error_late_in_a_result_fails_the_run(bowshot):
    query = "select if(i = 900000, error('boom'), i) from range(999999) t(i)"

    assert "boom" in bowshot.refused("duckdb://", "out.parquet", "--query", query)


@pytest.mark.parametrize("declared", ["v bigint primary key", "v bigint check (v <> 1)"])
def test_R4_a_violated_constraint_fails_the_load(bowshot, duck, tmp_path, declared):
    duck.execute(f"create table t({declared}); insert into t values (5)")
    pq.write_table(pa.table({"v": [1, 1]}), tmp_path / "t.parquet")

    assert "Constraint Error" in bowshot.refused("t.parquet", duck.url, "--mode", "full-refresh")
    assert duck.rows("from t") == [(5,)]


def test_columns_are_matched_by_name(bowshot, duck, tmp_path):
    duck.execute("create table t(a varchar, b varchar, c int default 7, d int as (c + 1))")
    pq.write_table(pa.table({"B": ["b"], "a": ["a"]}), tmp_path / "t.parquet")

    bowshot.copy("t.parquet", duck.url, "--mode", "append")

    assert duck.rows("from t") == [("a", "b", 7, 8)]


def test_a_schema_may_have_the_name_of_the_file(bowshot):
    bowshot.copy("duckdb://", "raw.duckdb", "--query", "select 1 v", "--into", "raw.t")

    assert bowshot.run("copy", "raw.duckdb", "-", "--table", "raw.t").stdout == b"v\n1\n"


def test_a_label_from_a_file_is_not_trusted(bowshot, duck, tmp_path):
    labels = {"bowshot.dialect": "duckdb", "bowshot.source_type": "BIGINT, extra INTEGER"}
    schema = pa.schema([pa.field("v", pa.int64(), metadata=labels)])
    pq.write_table(pa.table([[1]], schema), tmp_path / "t.parquet")

    bowshot.copy("t.parquet", duck.url)

    assert duck.types("t") == {"v": "BIGINT"}


def test_only_a_load_that_succeeds_leaves_a_file(bowshot, tmp_path):
    failing = [
        "--query",
        "select if(i = 9000, error('boom'), i) from range(9999) t(i)",
        "--into",
        "t",
    ]

    bowshot.plan("duckdb://", "new.duckdb", *failing)
    bowshot.refused("duckdb://", "new.duckdb", *failing)
    assert "no file" in bowshot.refused("new.duckdb", "-", "--table", "t")

    assert list(tmp_path.iterdir()) == []


def test_a_query_cannot_write_to_its_file(bowshot, duck):
    duck.execute("create table t as select 1 v")

    bowshot.refused(duck.url, duck.url, "--query", "delete from t; select 1", "--into", "u")

    assert (duck.tables(), duck.rows("from t")) == (["t"], [(1,)])


def test_a_file_that_another_process_writes_is_refused(bowshot, duck):
    with contextlib.closing(duck.connect()):
        assert "lock" in bowshot.refused(duck.url, "-", "--query", "select 1")


def test_extensions_are_never_installed(bowshot):
    setting = "select current_setting('autoinstall_known_extensions') v"
    url = "duckdb://?autoinstall_known_extensions=true"

    assert bowshot.run("copy", url, "-", "--query", setting).stdout == b"v\nfalse\n"


def test_an_interrupt_ends_a_query(bowshot):
    query = "from range(300000) union all select max(hash(i)) from range(1e15::bigint) t(i)"
    with bowshot.start("copy", "duckdb://", "out.csv", "--query", query, "-v") as process:
        next(line for line in process.stderr if b"range(" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait() > 0
