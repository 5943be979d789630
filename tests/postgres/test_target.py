"""What is particular to Postgres as a target. The modes have tests of their own."""

import datetime as dt
import signal
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

lanes = pytest.mark.parametrize("lane", ["force", "off"])


@pytest.fixture
def load(bowshot, pg, tmp_path):
    """Loads columns into the table `t`, and returns what the command said."""

    def run(columns, *args, code=0, schema=None):
        pq.write_table(pa.table(columns, schema=schema), tmp_path / "t.parquet")
        return bowshot.run("copy", "t.parquet", pg.url, *args, code=code).stderr

    return run


@lanes
def test_arrow_types_get_columns_that_hold_them(load, pg, lane):
    noon = dt.datetime(2024, 2, 29, 12)
    cases = [
        (pa.int8(), -128, "smallint", "-128"),
        (pa.uint32(), 2**32 - 1, "bigint", "4294967295"),
        (pa.uint64(), 2**64 - 1, "numeric(20,0)", "18446744073709551615"),
        (pa.decimal256(50, 1), Decimal("-0.1"), "numeric(50,1)", "-0.1"),
        (pa.large_string(), "é", "text", "é"),
        (pa.binary(2), b"\0\xff", "bytea", r"\x00ff"),
        (pa.time32("ms"), dt.time(1, 2, 3, 4000), "time without time zone", "01:02:03.004"),
        (pa.timestamp("ns"), noon, "timestamp without time zone", "2024-02-29 12:00:00"),
        (pa.timestamp("ms", "UTC"), noon, "timestamp with time zone", "2024-02-29 17:45:00+05:45"),
        (pa.duration("s"), -108900, "interval", "-30:15:00"),
        (pa.json_(), '{"a":1}', "jsonb", '{"a": 1}'),
        (pa.list_(pa.int8()), [1, None], "smallint[]", "{1,NULL}"),
        (pa.list_(pa.list_(pa.int8())), [[1], []], "jsonb", "[[1], []]"),
        (pa.struct({"a": pa.bool_()}), {"a": True}, "jsonb", '{"a": true}'),
        (pa.null(), None, "text", None),
    ]
    columns = {f"c{i}": pa.array([case[1], None], case[0]) for i, case in enumerate(cases)}
    load(columns, "--lane", lane)
    assert [*pg.types("t").values()] == [case[2] for case in cases]
    found = pg.rows(f"select {', '.join(f'{name}::text' for name in columns)} from t order by 1")
    assert found == [tuple(case[3] for case in cases), (None,) * len(cases)]


@lanes
def test_t4_decimals_of_every_scale(load, pg, lane):
    texts = ["81.6543210"[: 3 + scale] for scale in range(1, 8)]
    columns = {
        f"s{scale}": pa.array([Decimal(text)], pa.decimal128(12, scale))
        for scale, text in enumerate(texts, 1)
    }
    load(columns, "--lane", lane)
    assert pg.value("select t::text from t") == f"({','.join(texts)})"


@lanes
def test_t6_values_are_encoded_for_the_targets_columns(load, pg, lane):
    pg.execute(
        """create type pair as (a smallint, b cidr, c text);
        create table t (untouched int default 7, n numeric(8,2), j jsonb, free numeric, u uuid,
            ip inet, list bigint[], literal int[], p pair, r int4range[])"""
    )
    columns = {
        "R": [["[1,2]"]],
        "j": ['{"k":1}'],
        "n": [5],
        "free": [0.1],
        "u": ["00112233-4455-6677-8899-aabbccddeeff"],
        "ip": ["::1"],
        "list": pa.array([[1, 2]], pa.list_(pa.int8())),
        "literal": ["{{1},{2}}"],
        "p": [{"b": "10.0.0.0/8", "a": 1}],
    }
    load(columns, "--mode", "append", "--lane", lane)
    assert pg.value("select t::text from t") == (
        '(7,5.00,"{""k"": 1}",0.1,00112233-4455-6677-8899-aabbccddeeff,::1,"{1,2}","{{1},{2}}",'
        '"(1,10.0.0.0/8,)","{""[1,3)""}")'
    )


@pytest.mark.parametrize(
    ("type", "value", "named"),
    [
        ("numeric(8,2)", Decimal("1.005"), "1.005"),
        ("numeric(3,-2)", 150, "150"),
        ("numeric(4,1)[]", "{1.25}", "1.25"),
        ("varchar(2)", "ab ", "ab "),
        ("char(2)[]", ["abc"], "abc"),
        ("timestamp(0)", dt.datetime(2024, 1, 1, microsecond=1), "00.000001"),
        ("time(3)", dt.time(microsecond=10), "00.00001"),
        ("timetz(0)", "12:00:00.5+01", "00.5"),
        ("interval hour", dt.timedelta(minutes=61), "01:01"),
        ("date", pa.scalar(-(2**31) + 10957, pa.date32()), "does not fit date"),
        ("pair", {"a": 1, "extra": 2}, "extra"),
        ("inet", "nowhere", "nowhere"),
        ("bit(2)", "101", "bit(2)"),
        ("jsonb", '"\\u0000"', "\\u0000"),
    ],
)
def test_what_the_server_would_round_or_reject_is_refused(load, pg, type, value, named):
    pg.execute("create type pair as (a int)")
    pg.execute(f"create table t (v {type}); insert into t values (null)")
    error = load({"v": [value]}, "--mode", "truncate", "--schema-changes", "none", code=1)
    assert 'column "v"' in error and named in error
    assert pg.rows("table t") == [(None,)]


@lanes
def test_t18_a_nul_is_refused_or_replaced(load, pg, lane):
    columns = {"s": ["a\0b", "c", None], "list": [["\0"], [], None]}
    error = load(columns, "--lane", lane, code=1)
    assert 'column "s"' in error and "--replace-nul" in error
    assert pg.tables() == []
    assert "NUL replaced" in load(columns, "--lane", lane, "--replace-nul", "\ufffd")
    assert pg.rows("table t") == [("a\ufffdb", ["\ufffd"]), ("c", []), (None, None)]


@pytest.mark.parametrize(
    "label", ["int, b int", "text default 'x'", "int4(1) --", "record", "nope"]
)
def test_a_label_that_is_not_just_a_type_is_ignored(load, pg, label):
    labels = {"bowshot.dialect": "postgres", "bowshot.source_type": label}
    load({"a": [1]}, schema=pa.schema([pa.field("a", pa.int64(), metadata=labels)]))
    assert pg.types("t") == {"a": "bigint"}


@lanes
def test_identities_are_kept_and_generated_columns_computed(load, pg, lane):
    pg.execute(
        """create table t (id int generated always as identity, s serial,
            twice int generated always as (2 * id) stored)"""
    )
    load({"id": [41], "s": [5], "twice": [82]}, "--mode", "append", "--lane", lane)
    pg.execute("insert into t default values")
    assert pg.rows("table t order by 1") == [(41, 5, 82), (42, 6, 84)]


@pytest.mark.parametrize("mode", ["append", "truncate", "full-refresh"])
def test_a_partitioned_target_stays_on_the_arrow_lane(load, pg, mode):
    pg.execute(
        """create table t (id int) partition by list (id);
        create table one partition of t for values in (1);
        create table rest partition of t default"""
    )
    load({"id": [1, 2]}, "--mode", mode, "--lane", "force")
    assert pg.rows("select tableoid::regclass::text, id from t") == [("one", 1), ("rest", 2)]


def test_row_security_takes_the_rows_lane(bowshot, pg):
    pg.execute(
        """create role tenant login password 'pw';
        create table t (id int);
        insert into t values (-1);
        grant all on t to tenant;
        alter table t enable row level security;
        create policy positive on t using (id > 0)"""
    )
    url = f"postgres://tenant:pw@127.0.0.1:{pg.server.port}/{pg.name}"
    copy = (pg.url, url, "--into", "t", "--mode", "truncate", "--query")
    assert bowshot.copy(*copy, "select 1 id")["plan"]["target"]["lane"] == "rows"
    assert "row-level security" in bowshot.refused(*copy, "select -2 id")
    assert pg.rows("table t order by 1") == [(-1,), (1,)]


@pytest.mark.parametrize(
    ("setup", "swapped"),
    [
        ("select", True),
        ("comment on table t is 'kept'", False),
        ("alter table t set (fillfactor = 50)", False),
        ("alter table t add check (id > 0)", False),
        ("create statistics on id, v from t", False),
        ("create function f(t) returns int return 1", False),
        ("alter default privileges grant select on tables to public", False),
        ("begin isolation level repeatable read; select 1", False),
    ],
)
def test_a_refresh_swaps_only_a_table_that_loses_nothing_by_it(load, pg, setup, swapped):
    pg.execute("create table t (id int primary key, v int default 3); insert into t values (1)")
    before = pg.value("select 't'::regclass::oid")
    with pg.connect(autocommit=True) as other:
        other.execute(setup)
        load({"id": pa.array([2], pa.int32())}, "--mode", "full-refresh")
        assert len(other.execute("table t").fetchall()) == 1
    assert pg.rows("table t") == [(2, 3)]
    assert (pg.value("select 't'::regclass::oid") != before) == swapped


def test_a_target_that_the_source_reads_is_refused(bowshot, pg):
    pg.execute("create table t as select 1 id; create view v as table t")
    other_spelling = pg.url.replace("postgresql:", "postgres:") + "?application_name=other"
    for source in (("--table", "t"), ("--table", "v"), ("--query", "select * from v")):
        args = (pg.url, other_spelling, *source, "--into", "T", "--mode", "truncate")
        assert "also the source" in bowshot.refused(*args)
    assert pg.rows("table t") == [(1,)]


def test_x1_a_bad_row_fails_the_load(bowshot, pg, tmp_path):
    pg.execute("create table t (n int)")
    (tmp_path / "t.csv").write_text("n\n1\noops\n")
    error = bowshot.refused("t.csv", pg.url, "--mode", "append")
    assert '"n"' in error and "oops" in error
    assert pg.tables() == ["t"] and pg.rows("table t") == []


@lanes
@pytest.mark.parametrize("fault", ["lost connection", "ctrl-c"])
def test_a_load_that_the_server_holds_up_can_be_ended(bowshot, pg, pg2, fault, lane):
    pg2.execute(
        """create table t (v text check (pg_advisory_xact_lock_shared(1) is not null));
        insert into t values ('old');
        select pg_advisory_lock(1)"""
    )
    more_than_the_socket_holds = "select repeat('x', 1000) v from generate_series(1, 40000)"
    args = ("--query", more_than_the_socket_holds, "--into=t", "--mode=truncate", "--lane", lane)
    with bowshot.start("copy", pg.url, pg2.url, *args) as process:
        loader = pg2.wait_for_blocked()
        if fault == "ctrl-c":
            process.send_signal(signal.SIGINT)
        else:
            pg2.execute("select pg_terminate_backend(%s)", [loader])
        error = process.stderr.read().decode()
    assert process.returncode > 0
    assert fault == "ctrl-c" or "connection" in error
    assert pg2.tables() == ["t"] and pg2.rows("table t") == [("old",)]


def test_a_widened_column_keeps_its_collation(bowshot, pg, pg2):
    pg2.execute('create table t (v varchar(1) collate "POSIX")')
    bowshot.copy(
        pg.url, pg2.url, "--query", "select 'abc'::varchar(3) v", "--into=t", "--mode=append"
    )
    assert pg2.rows("select v, pg_collation_for(v) from t") == [("abc", '"POSIX"')]
    assert pg2.types("t") == {"v": "character varying(3)"}


@pytest.mark.parametrize(
    ("type", "first", "later"),
    [
        ("numeric", "9.5", "10.25"),
        ("char(4)", "a", "b"),
        ("mood", "bad", "good"),
        ("uuid", "0" * 32, "f" * 32),
        ("bytea", "\\x00ff", "\\xff00"),
    ],
)
def test_update_keys_of_postgres_types(bowshot, pg, pg2, type, first, later):
    pg.execute(f"create type mood as enum ('good', 'bad'); create table t (id serial, k {type})")
    for values in ([first], [first, later], []):
        for value in values:
            pg.execute("insert into t (k) values (%s)", [value])
        bowshot.copy(pg.url, pg2.url, "--table=t", "--mode=incremental", "--update-key=k")
        assert pg2.rows("select id from t order by 1") == pg.rows("select id from t order by 1")


@pytest.mark.parametrize(
    ("type", "columns", "message"),
    [
        ("interval", "id:bigint", "has no order"),
        ("xid8", "id:bigint", "may then sort differently"),
        ("integer", "k:text", "lose their order"),
        ("integer", "*:text", "lose their order"),
    ],
)
def test_an_update_key_that_would_miss_rows_is_refused(bowshot, pg, pg2, type, columns, message):
    pg.execute(f"create table t (id serial, k {type}); insert into t (k) values ('9')")
    job = (pg.url, pg2.url, "--table=t", "--mode=incremental", "--update-key=k")
    assert message in bowshot.refused(*job, f"--columns={columns}", code=2)
    assert pg2.tables() == []
    if type == "xid8":
        for _ in range(2):
            bowshot.copy(*job, "--columns=k:bigint")
            pg.execute("insert into t (k) values ('10')")
        assert pg2.rows("select k from t order by k") == [(9,), (10,)]


def test_a_replication_reuses_its_connections(bowshot, pg, pg2, tmp_path):
    for i in range(20):
        pg.execute(f"create table t{i} as select {i} id")
    (tmp_path / "r.yaml").write_text(
        """source: A
target: B
defaults: {mode: full-refresh, object: "public.{stream_table}"}
streams: {"public.*": {}}"""
    )
    bowshot.run("run", "-r", "r.yaml", "--threads=2", env={"A": pg.url, "B": pg2.url})
    assert [pg2.value(f"select id from t{i}") for i in range(20)] == [*range(20)]
    sessions = "select sessions from pg_stat_database where datname = current_database()"
    assert pg.value(sessions) < 15 and pg2.value(sessions) < 15
