"""MySQL as a source."""

import datetime as dt
import threading
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LANES = pytest.mark.parametrize("lane", ["auto", "off"])


@pytest.fixture
def export(bowshot, my, tmp_path):
    """Copies to Parquet, and returns the table. The report is left in `export.report`."""

    def run(*arguments, **options):
        run.report = bowshot.copy(
            my.url, "out.parquet", *(arguments or ["--table", "t"]), **options
        )
        return pq.read_table(tmp_path / "out.parquet")

    return run


def fill(my, rows):
    my.execute(
        "create table t(id bigint primary key, v int not null);"
        " insert into t with recursive n(i) as (select 0 union all select i + 1 from n"
        " where i < 999)"
        f" select a.i * 1000 + b.i, 0 from n a, n b where a.i < {rows // 1000}"
    )


# The declared type, a literal, and what arrives.
TYPES = {
    "T2": ("decimal(30,12)", "0.000000000007", pa.decimal128(30, 12), Decimal("7e-12")),
    "T14_int": ("int unsigned", "4294967295", pa.uint32(), 2**32 - 1),
    "T14_bigint": ("bigint unsigned", "18446744073709551615", pa.uint64(), 2**64 - 1),
    "T16": ("tinyint(1)", "-3", pa.int8(), -3),
    "T17_midnight": ("time", "'00:00:00'", pa.time64("us"), dt.time()),
    "T17_negative": ("time(1)", "'-30:15:00.5'", pa.duration("us"), -dt.timedelta(0, 108900.5)),
    "T17_whole_day": ("time", "'24:00:00'", pa.duration("us"), dt.timedelta(1)),
    "mediumint": ("mediumint", "-8388608", pa.int32(), -(2**23)),
    "zerofill": ("decimal(6,1) zerofill", "4.5", pa.decimal128(6, 1), Decimal("4.5")),
    "float": ("float", "16777215", pa.float32(), 16777215.0),
    "rounded_double": ("double(9,2)", "1.25", pa.float64(), 1.25),
    "year": ("year", "2155", pa.int16(), 2155),
    "bit": ("bit(1)", "b'1'", pa.bool_(), True),
    "bits": ("bit(64)", "0x8000000000000102", pa.uint64(), 2**63 + 258),
    "latin1": ("char(5) charset latin1", "'é'", pa.string(), "é"),
    "binary_collation": ("varchar(5) collate utf8mb4_bin", "'😀'", pa.string(), "😀"),
    "enum": ("enum('a','b''c')", "'b''c'", pa.string(), "b'c"),
    "set": ("set('x','y')", "'y,x'", pa.string(), "x,y"),
    "binary": ("binary(3)", "0xff", pa.binary(), b"\xff\0\0"),
    "json": ("json", "'[1,null]'", pa.json_(), "[1, null]"),
}


@LANES
def test_T2_T14_T16_T17_each_type_is_read_exactly(my, export, lane):
    declared = ", ".join(f'"{name}" {case[0]}' for name, case in TYPES.items())
    literals = ", ".join(case[1] for case in TYPES.values())
    my.execute(
        f"create table t({declared}); insert into t values ({literals}); insert into t values ()"
    )

    for source in (["--table", "t"], ["--query", "select * from t"]):
        table = export(*source, "--lane", lane)

        found = {name: (table[name].type, table[name].to_pylist()) for name in table.column_names}
        assert found == {name: (case[2], [case[3], None]) for name, case in TYPES.items()}


@LANES
def test_a_value_that_spans_packets_is_whole(export, lane):
    table = export("--query", "select repeat('é', 9000000) v union all select 'x'", "--lane", lane)

    assert table["v"].to_pylist() == ["é" * 9_000_000, "x"]


@LANES
def test_T9_instants_do_not_depend_on_any_zone(my, export, lane):
    my.execute(
        "set time_zone = '+05:30'; create table t(a timestamp, b datetime);"
        " insert into t values ('2023-03-01 12:00', '2023-03-01 12:00')"
    )

    table = export("--table", "t", "--lane", lane, env={"TZ": "EST5"})

    assert table.to_pylist() == [
        {"a": dt.datetime(2023, 3, 1, 6, 30, tzinfo=dt.UTC), "b": dt.datetime(2023, 3, 1, 12)}
    ]


def test_T14_unsigned_integers_get_wider_types_in_postgres(bowshot, my, pg):
    my.execute(
        "create table t(a int unsigned, b bigint unsigned);"
        f" insert into t values ({2**32 - 1}, {2**64 - 1})"
    )

    bowshot.copy(my.url, pg.url, "--table", "t")

    assert pg.types("t") == {"a": "bigint", "b": "numeric(20,0)"}
    assert pg.rows("table t") == [(2**32 - 1, 2**64 - 1)]


@LANES
def test_T15_zero_dates_are_counted_and_partial_ones_refused(bowshot, my, export, lane):
    my.execute(
        "set sql_mode = 'ALLOW_INVALID_DATES';"
        " create table t(d date not null, m datetime not null, fine date not null);"
        " insert into t values ('0000-00-00', '0000-00-00', '2020-02-29')"
    )
    arguments = ["--table", "t", "--lane", lane]

    table = export(*arguments)
    assert table.to_pylist() == [{"d": None, "m": None, "fine": dt.date(2020, 2, 29)}]
    assert [field.nullable for field in table.schema] == [True, True, False]
    assert export.report["counts"]["dates read as NULL"] == 2

    for invalid in ["2021-04-00", "2021-02-30"]:
        my.execute(f"update t set d = '{invalid}'")
        said = bowshot.refused(my.url, "out.parquet", *arguments)
        assert f'column "d": value {invalid}' in said
        assert export(*arguments, "--invalid-dates", "null")["d"].to_pylist() == [None]
        assert export(*arguments, "--columns", "d:text")["d"].to_pylist() == [invalid]


def test_text_that_is_not_utf8_is_refused_or_read_as_bytes(bowshot, my, export):
    my.execute("create table t(s text charset ucs2); insert into t values ('a'), (0x0062d800)")

    assert "not valid UTF-8" in bowshot.refused(my.url, "out.parquet", "--table", "t")
    assert export("--table", "t", "--columns", "s:binary")["s"].to_pylist() == [
        b"\0a",
        b"\0b\xd8\0",
    ]


def test_N4_names_are_quoted_and_conditions_pushed_down(my, export):
    my.execute(
        'create table "Order Lines"("select" int, "a`b" int);'
        ' insert into "Order Lines" values (1,2),(3,4),(5,6)'
    )

    table = export(
        "--table", "order lines", "--select", "a`b", "--where", "`select` > 1", "--limit", "1"
    )

    assert table.to_pylist() == [{"a`b": 4}]


def test_a_query_cannot_write(bowshot, my):
    my.execute(
        "create table t(v int); insert into t values (1);"
        " create function wipe() returns int deterministic begin delete from t; return 1; end"
    )

    bowshot.refused(my.url, "out.parquet", "--query", "select wipe()")
    bowshot.refused(my.url, "out.parquet", "--query", "delete from t")

    assert my.rows("select v from t") == [(1,)]


def test_X2_an_error_late_in_a_result_fails_the_run(bowshot, my, tmp_path):
    fill(my, 60_000)

    said = bowshot.refused(my.url, "out.parquet", "--query", "select ~0 - 59000 + id from t")

    assert "out of range" in said
    assert list(tmp_path.iterdir()) == []


def test_splits_share_one_snapshot_while_others_write(my, export):
    fill(my, 60_000)
    done = threading.Event()

    def move_between_ends():
        with my.connect(autocommit=True) as writer:
            while not done.is_set():
                writer.cursor().execute(
                    "update t set v = v + if(id = 0, 1, -1) where id in (0, 59999)"
                )

    thread = threading.Thread(target=move_between_ends)
    thread.start()
    try:
        for _ in range(3):
            table = export("--table", "t", "--threads", "8").sort_by("id")
            assert len(export.report["plan"]["splits"]) > 1
            assert table["id"].to_pylist() == list(range(60_000))
            assert table["v"][0].as_py() == -table["v"][-1].as_py() != 0
    finally:
        done.set()
        thread.join()


def test_a_table_that_cannot_be_locked_is_read_whole(my, export):
    fill(my, 60_000)
    with my.connect() as writer:
        writer.cursor().execute("update t set v = 1 where id = 0")

        table = export("--table", "t", "--threads", "2")

    assert export.report["plan"]["splits"] == ["all rows"]
    assert table["v"].to_pylist() == [0] * 60_000


def test_X4_memory_does_not_grow_with_the_rows(bowshot, my):
    fill(my, 60_000)
    query = "select a.id, b.id n, 'some text to carry' s from t a, t b where b.id < {}"

    small, large = (
        bowshot.peak_memory(
            my.url, "out.parquet", "--query", query.format(copies), "--memory", "16MB"
        )
        for copies in (10, 100)
    )

    assert large < small * 1.25
