"""What is peculiar to SQLite: loose types, one file and its locks."""

import contextlib
import datetime as dt
import math
import random
import threading
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

UTC = dt.UTC
SMALL_BATCHES = ("--memory", "8MiB", "--threads", "2")


def fill(database, rows, values="i, printf('%0200d', i)", table="t"):
    database.execute(
        f"""with recursive n(i) as (select 1 union all select i + 1 from n where i < {rows})
            insert into {table} select {values} from n"""
    )


def export(bowshot, database, *flags):
    bowshot.copy(database.url, "out.parquet", *(flags or ["--table", "t"]))
    return pq.read_table(bowshot.folder / "out.parquet")


@pytest.mark.parametrize("lane", ["force", "off"])
def test_every_type_comes_back_exactly(bowshot, sqlite, lane):
    rng = random.Random(1)
    short = [Decimal(rng.randrange(-(10**15) + 1, 10**15)).scaleb(-7) for _ in range(40)]
    columns = {
        "BOOLEAN": (pa.bool_(), [True, False]),
        "INTEGER": (pa.int64(), [-(2**63), 2**63 - 1]),
        "REAL": (pa.float64(), [5e-324, 0.1, -math.inf, 1e308]),
        "DECIMAL(15,7)": (pa.decimal128(15, 7), short),
        "DECIMAL(18,0)": (pa.decimal128(18, 0), [Decimal(10**18 - 1)]),
        "DECIMAL_TEXT(38,30)": (pa.decimal128(38, 30), [Decimal("-1." + "1" * 30)]),
        "TEXT": (pa.string(), ["", "007", "a\0b", "é"]),
        "BLOB": (pa.binary(), [b"", b"\0\xff"]),
        "DATE": (pa.date32(), [dt.date.min, dt.date.max]),
        "TIME": (pa.time64("us"), [dt.time.min, dt.time.max]),
        "TIMESTAMP": (pa.timestamp("us"), [dt.datetime.min, dt.datetime.max]),
        "TIMESTAMPTZ(9)": (pa.timestamp("ns", "UTC"), [1, -1]),
        "UUID": (pa.uuid(), [uuid.UUID(int=10).bytes]),
        "JSON_TEXT": (pa.json_(), ["1.50", '{"a": 1}']),
    }
    table = pa.table(
        {
            name: pa.array(values + [None] * (41 - len(values)), kind)
            for name, (kind, values) in columns.items()
        }
    )
    pq.write_table(table, bowshot.folder / "t.parquet")
    bowshot.copy("t.parquet", sqlite.url, "--lane", lane, "--verify")
    assert sqlite.types("t") == {name: name for name in columns}
    stored = sqlite.rows('select "DECIMAL(15,7)" from t limit 40')
    assert [Decimal(repr(value)) for (value,) in stored] == short
    assert export(bowshot, sqlite, "--table", "t", "--lane", lane).equals(table)


def test_nan_is_not_lost_as_null(bowshot, sqlite):
    pq.write_table(pa.table({"v": [math.nan]}), bowshot.folder / "t.parquet")
    bowshot.copy("t.parquet", sqlite.url)
    assert sqlite.rows("select v from t") == [("NaN",)]
    assert math.isnan(export(bowshot, sqlite)["v"][0].as_py())


@pytest.mark.parametrize(
    ("declared", "values", "expected"),
    [
        ("integer", "(1), (2.5)", [1.0, 2.5]),
        ("integer", "(1), ('n/a'), (2.5)", ["1", "n/a", "2.5"]),
        ("integer", "(9007199254740993), (0.5)", ["9007199254740993", "0.5"]),
        ("boolean", "(0), (7)", [0, 7]),
        ("decimal(4,2)", "(1.5), (1.125)", [1.5, 1.125]),
        ("text", "('a'), (x'ff')", [b"a", b"\xff"]),
        ("text", "(cast(x'c3' as text)), (cast(x'a9' as text))", [b"\xc3", b"\xa9"]),
        ("date", "('2023-02-29')", ["2023-02-29"]),
        ("date", "('2024-01-02T10:00')", [dt.datetime(2024, 1, 2, 10)]),
        ("datetime", "('2024-01-02 10:00:00+02:00')", [dt.datetime(2024, 1, 2, 8, tzinfo=UTC)]),
        ("datetime", "(1700000000)", [1700000000]),
        ("json", "('{'), (1)", ["{", "1"]),
        ("", "(1), (2)", [1, 2]),
        ("", "('007')", ["007"]),
    ],
)
def test_t20_a_column_is_read_in_a_type_that_holds_it_all(
    bowshot, sqlite, declared, values, expected
):
    sqlite.execute(f"create table t (v {declared}); insert into t values {values}")
    read = export(bowshot, sqlite)["v"].to_pylist()
    assert [(type(value), value) for value in read] == [(type(value), value) for value in expected]


def test_a_copy_to_sqlite_keeps_each_value_and_its_kind(bowshot, sqlite, open_database):
    sqlite.execute(
        """create table t (v unsigned big int, w timestamp, x);
           insert into t values (1, 1700000000, '1'), ('n/a', '2024-01-02T10:00', x''),
                                (2.5, null, 1.0)"""
    )
    target = open_database("sqlite")
    bowshot.copy(sqlite.url, target.url, "--table", "t")
    quoted = "select quote(v), quote(w), quote(x) from t"
    assert target.rows(quoted) == sqlite.rows(quoted)
    assert target.types("t") == sqlite.types("t")


@pytest.mark.parametrize(
    ("declared", "value"),
    [("numeric(30,20)", Decimal("0.12345678901234567891")), ("string", "007"), ("json", "1.50")],
)
def test_a_value_that_the_affinity_would_change_is_refused(bowshot, sqlite, declared, value):
    sqlite.execute(f"create table t (v {declared})")
    pq.write_table(pa.table({"v": [value]}), bowshot.folder / "t.parquet")
    assert str(value) in bowshot.refused("t.parquet", sqlite.url, "--mode", "append")
    assert sqlite.rows("select * from t") == []


def test_timestamps_in_any_spelling_are_compared_as_instants(bowshot, sqlite, open_database):
    target = open_database("sqlite")
    flags = (sqlite.url, target.url, "--table", "t", "--update-key", "at", "--mode", "incremental")
    sqlite.execute(
        """create table t (id integer, at timestamptz);
           insert into t values (1, '2024-01-02T09:00:00Z'), (2, '2024-01-02T12:00:00.0001+02')"""
    )
    bowshot.copy(*flags[:4])
    sqlite.execute(
        "insert into t values (3, '2024-01-02 10:00:00.0002'), (4, '2024-01-02 05:01:00-0500')"
    )
    assert bowshot.copy(*flags)["rows"] == 3
    assert target.rows("select id from t order by id") == [(1,), (2,), (3,), (4,)]


def test_an_update_key_of_mixed_types_is_refused(bowshot, sqlite):
    sqlite.execute("create table t (at integer); insert into t values (9), (10), ('n/a')")
    flags = ("--table", "t", "--update-key", "at", "--mode", "incremental")
    assert "several types" in bowshot.refused(sqlite.url, "new.db", *flags)


@pytest.mark.parametrize("ids", ["i", "(i - 20000) * 400000000000000"])
def test_rowid_ranges_give_every_row_in_order(bowshot, sqlite, ids):
    sqlite.execute("create table t (id integer primary key, rowid text)")
    fill(sqlite, 40_000, f"{ids}, printf('%0200d', i)")
    flags = ("--table", "t", *SMALL_BATCHES)
    assert len(bowshot.plan(sqlite.url, "out.parquet", *flags)["splits"]) > 2
    read = export(bowshot, sqlite, *flags)
    assert list(zip(*read.to_pydict().values(), strict=True)) == sqlite.rows("select * from t")


def test_rowid_ranges_see_one_state_of_a_busy_file(bowshot, sqlite):
    sqlite.execute("pragma journal_mode = wal; create table t (n integer, pad text)")
    fill(sqlite, 40_000, "0, printf('%0200d', i)")
    done = threading.Event()

    def count_up():
        with contextlib.closing(sqlite.connect()) as connection:
            connection.execute("pragma synchronous = off")
            while not done.wait(0.001):
                connection.execute("update t set n = n + 1 where rowid in (1, 20000, 40000)")

    writer = threading.Thread(target=count_up)
    writer.start()
    try:
        counts = export(bowshot, sqlite, "--table", "t", *SMALL_BATCHES)["n"].to_pylist()
    finally:
        done.set()
        writer.join()
    assert counts[0] == counts[19_999] == counts[39_999] > 0


@pytest.mark.parametrize("mode", ["append", "definition-only"])
def test_source_and_target_may_be_one_file(bowshot, sqlite, mode):
    sqlite.execute("create table t (id integer, pad text)")
    fill(sqlite, 40_000)
    bowshot.copy(
        sqlite.url, sqlite.url, "--table", "t", "--into", "u", "--mode", mode, *SMALL_BATCHES
    )
    assert sqlite.rows("select * from u") == (
        sqlite.rows("select * from t") if mode == "append" else []
    )
    assert "also the source" in bowshot.refused(
        sqlite.url, sqlite.url, "--table", "T", "--mode", mode
    )


def test_a_query_only_reads(bowshot, sqlite):
    sqlite.execute("create table t (id integer); insert into t values (1), (2)")
    query = "select id * 1.5 as x from t order by 1 desc; -- done\n"
    assert export(bowshot, sqlite, "--query", query).to_pydict() == {"x": [3.0, 1.5]}
    assert "readonly" in bowshot.refused(
        sqlite.url, "x.csv", "--query", "delete from t returning id"
    )
    bowshot.refused(sqlite.url, "x.csv", "--query", "select 1; delete from t", code=2)
    assert sqlite.value("select count(*) from t") == 2


def test_no_file_is_made_by_a_plan_a_failure_or_a_misspelt_source(bowshot, sqlite):
    sqlite.execute("create table t (id integer); insert into t values (1), (1)")
    bowshot.plan(sqlite.url, "new.db", "--table", "t")
    assert "UNIQUE" in bowshot.refused(sqlite.url, "new.db", "--table", "t", "--primary-key", "id")
    assert "new.db" in bowshot.refused("new.db", "x.csv", "--table", "t")
    assert not list(bowshot.folder.glob("new.db*"))
