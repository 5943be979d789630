"""MySQL as a target. What all databases share is tested with the load modes."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LANES = pytest.mark.parametrize("lane", ["auto", "off"])


@pytest.fixture
def source(tmp_path):
    def write(table):
        pq.write_table(pa.table(table), tmp_path / "t.parquet")
        return "t.parquet"

    return write


# Each of these MySQL would store changed, most with no more than a warning.
CHANGED = [
    ("varchar(2)", ["abc"]),
    ("varchar(2)", ["ab  "]),
    ("char(3)", ["a "]),
    ("tinytext", ["x" * 256]),
    ("text charset latin1", ["日本"]),
    ("enum('a','b')", ["A"]),
    ("enum('a','b')", ["2"]),
    ("set('a','b')", ["c"]),
    ("binary(3)", [b"ab"]),
    ("varbinary(1)", [b"ab"]),
    ("mediumint", [2**23]),
    ("bit(2)", [4]),
    ("year", [24]),
    ("decimal(4,1)", [Decimal("1.25")]),
    ("double(6,1)", [1.25]),
    ("float", [0.1234567891]),
    ("datetime(2)", [dt.datetime(2020, 1, 1, microsecond=1000)]),
    ("timestamp null", [dt.datetime(2040, 1, 1)]),
    ("date", pa.array([3_000_000], pa.date32())),
    ("time", [dt.timedelta(hours=839)]),
    ("json", ['{"a": 123456789012345678901234567890}']),
    ("json", ["[90.37048542536519]"]),
    ("int unique", [1, 1]),
    ("int check (v > 0)", [1, 0]),
]


@LANES
def test_a_value_that_would_change_fails_the_load(bowshot, my, source, lane):
    accepted = []
    for declared, values in CHANGED:
        my.execute(f"drop table if exists t; create table t(v {declared})")
        arguments = [source({"v": values}), my.url, "--mode", "append", "--schema-changes", "none"]
        with bowshot.start("copy", *arguments, "--lane", lane) as process:
            process.communicate()
        if (process.returncode, my.rows("select * from t"), my.tables()) != (1, [], ["t"]):
            accepted.append((declared, values))
    assert accepted == []


@LANES
def test_a_copy_within_mysql_keeps_the_declared_types(bowshot, my, lane):
    my.execute(
        "create table a(id int unsigned primary key, flag tinyint(1) not null, s varchar(20),"
        " e enum('a','b''c'), b binary(2), bits bit(9), y year, ts timestamp(3) null, d datetime,"
        " span time(2), g point, j json);"
        " insert into a values (0, 7, 'é ', 'b''c', 0xff, 257, 0, '2023-03-01 12:00:00.123',"
        " '1000-01-01', '-838:59:59', point(1, 2), '[0.1, 1e22]')"
    )

    bowshot.copy(my.url, my.url, "--table", "a", "--into", "b", "--lane", lane, "--verify")

    assert my.types("b") == my.types("a")
    assert my.rows("select * from b") == my.rows("select * from a")


def test_keys_that_a_collation_would_merge_stay_apart(bowshot, my, source):
    keys = ["a", "A", "a ", "á", "ß", "ss", "😀", "😁"]
    for version in (1, 2):
        rows = {"k": keys, "v": [f"{key}{version}" for key in keys]}
        bowshot.copy(source(rows), my.url, "--mode", "incremental", "--primary-key", "k")

    assert sorted(my.rows("select k, v from t")) == sorted((key, f"{key}2") for key in keys)


def test_a_label_from_a_file_is_not_trusted(bowshot, my, source):
    labels = {"bowshot.dialect": "mysql", "bowshot.source_type": "bigint default 7, extra int"}
    table = pa.table([[1]], pa.schema([pa.field("v", pa.int64(), metadata=labels)]))

    bowshot.copy(source(table), my.url)

    described = (
        "select column_name, column_default from information_schema.columns"
        " where table_schema = database()"
    )
    assert my.rows(described) == [("v", None)]


def test_widening_keeps_what_else_the_column_declares(bowshot, my, source):
    my.execute(
        "create table t(id smallint auto_increment primary key,"
        " n tinyint not null default 3 comment 'a, b')"
    )

    bowshot.copy(source({"id": [0, 2**40], "n": [1, 1000]}), my.url, "--mode", "append")

    [(_, definition)] = my.rows("show create table t")
    assert '"id" bigint NOT NULL AUTO_INCREMENT' in definition
    assert "\"n\" bigint NOT NULL DEFAULT '3' COMMENT 'a, b'" in definition
    assert my.rows("select * from t") == [(0, 1), (2**40, 1000)]


def test_a_refresh_keeps_triggers_and_foreign_keys(bowshot, my, source):
    my.execute(
        "create table parent(id bigint primary key); insert into parent values (1);"
        " create table t(v bigint, foreign key (v) references parent(id));"
        " create table u(v bigint);"
        " create trigger twice before insert on u for each row set new.v = 2"
    )

    bowshot.copy(source({"v": [1]}), my.url, "--into", "u", "--mode", "full-refresh")
    assert my.rows("select v from u") == [(2,)]
    assert "foreign key" in bowshot.refused(source({"v": [5]}), my.url, "--mode", "full-refresh")


def test_a_table_without_transactions_is_refused(bowshot, my, source):
    my.execute("create table t(v bigint) engine = MyISAM")

    assert "MyISAM" in bowshot.refused(source({"v": [1]}), my.url, "--mode", "append")


def test_without_local_infile_the_rows_lane_is_taken(bowshot, my, source):
    my.execute("set global local_infile = 0")
    try:
        assert "local_infile" in bowshot.refused(source({"v": [1]}), my.url, "--lane", "force")
        report = bowshot.copy(source({"v": [1]}), my.url)
    finally:
        my.execute("set global local_infile = 1")

    assert report["plan"]["target"]["lane"] == "rows"
    assert my.rows("select v from t") == [(1,)]
