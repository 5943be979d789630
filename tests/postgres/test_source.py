"""Reading tables, views and queries."""

import concurrent.futures
import signal

import pyarrow.parquet as pq
import pytest

from tests.support.postgres import fresh_database
from tools.servers.postgres import postgres_server

ROWS = 20_000  # Of 1 kB each, which makes several splits.
MAKE_ROWS = f"select g id, repeat('x', 1000) padding from generate_series(1, {ROWS}) g"
ALL = list(range(1, ROWS + 1))


@pytest.fixture(scope="module")
def shop(pg_server):
    with fresh_database(pg_server) as db:
        db.execute(
            f"""create table plain as {MAKE_ROWS};
            create index on plain (id);
            create view a_view as select * from plain order by id desc;
            create materialized view stored as table plain;
            create table parted (like plain) partition by range (id);
            create table low partition of parted for values from (0) to (3000);
            create table high partition of parted default partition by hash (id);
            create table high0 partition of high for values with (modulus 2, remainder 0);
            create table high1 partition of high for values with (modulus 2, remainder 1);
            insert into parted table plain;
            create table parent (id int primary key, padding text);
            create table child (extra int) inherits (parent);
            insert into parent select * from plain where id <= 10;
            insert into child select * from plain where id > 10;
            analyze"""
        )
        yield db


def ids(bowshot, *args, **options):
    """Returns the ids in the order of the file, and the number of splits."""
    report = bowshot.copy(args[0], "t.parquet", *args[1:], "--threads", 3, **options)
    table = pq.read_table(bowshot.folder / "t.parquet", columns=["id"])
    return table["id"].to_pylist(), len(report["plan"]["splits"])


@pytest.mark.parametrize("lane", ["force", "off"])
@pytest.mark.parametrize("table", ["plain", "stored", "parted", "public.parent"])
def test_tables_are_read_in_parallel(bowshot, shop, table, lane):
    found, splits = ids(bowshot, shop.url, "--table", table, "--lane", lane)
    assert sorted(found) == ALL
    assert splits > 3


def test_a_parent_does_not_lend_its_key_to_its_children(bowshot, shop, tmp_path):
    bowshot.copy(shop.url, "t.parquet", "--table", "parent", "--limit", 1)
    assert b"bowshot.primary_key" not in pq.read_schema(tmp_path / "t.parquet").field(0).metadata


@pytest.mark.parametrize(
    "source", [("--table", "a_view"), ("--query", "select id from plain order by id desc; ")]
)
def test_views_and_queries_keep_their_order(bowshot, shop, source):
    assert ids(bowshot, shop.url, *source) == (ALL[::-1], 1)


def test_select_where_and_limit_are_pushed_down(bowshot, shop, tmp_path):
    plain = (shop.url, "--table", "plain")
    found, splits = ids(bowshot, *plain, "--select", "ID", "--where", "id % 2 = 0 or id = 1 -- odd")
    assert sorted(found) == [1, *ALL[1::2]] and splits > 1
    assert pq.read_schema(tmp_path / "t.parquet").names == ["id"]

    assert ids(bowshot, *plain, "--where", "id = 77") == ([77], 1)  # By the index, once.
    assert ids(bowshot, *plain, "--limit", 3) == ([1, 2, 3], 1)
    assert ids(bowshot, *plain, "--limit", 0)[0] == []
    query = "select id, 1 / (id - 9) boom from generate_series(1, 9) id -- the end"
    assert ids(bowshot, shop.url, "--query", query, "--where", "id > 6", "--limit", 2)[0] == [7, 8]


def test_n4_n1_names_are_kept_and_quoted(bowshot, pg, pg2, tmp_path):
    pg.execute(
        """create schema "My.Schema";
        create table "My.Schema"."Order Lines" ("select" int primary key, "a""b" inet, "Qty" int,
            qty int, "it's \\ {x}" numeric);
        insert into "My.Schema"."Order Lines" values (1, '::1', 3, 4, 5)"""
    )
    table = '"My.Schema"."Order Lines"'
    row = {"select": 1, 'a"b': "::1", "Qty": 3, "qty": 4, "it's \\ {x}": 5}
    bowshot.copy(pg.url, "t.parquet", "--table", table)
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == [row]

    for mode in ("append", "full-refresh", "truncate"):
        bowshot.copy(pg.url, pg2.url, "--table", table, "--into", table, "--mode", mode)
    assert [*pg2.types(table)] == [*row]
    assert pg2.rows(f"select x::text from {table} x") == [("(1,::1,3,4,5)",)]


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        (("--table", "plian"), 1, 'Did you mean "plain"?'),
        (("--table", "other.public.plain"), 2, "not in the database"),
        (("--table", "plain", "--where", "nope = 1"), 1, 'column "nope" does not exist'),
        (("--table", "plain", "--select", "di"), 2, "--select"),
        (("--query", "select 1 a, 2 a"), 2, 'several columns named "a"'),
        (("--query", "select 1; select 2"), 1, "multiple commands"),
        (("--query", "delete from plain returning id"), 1, "read-only"),
    ],
)
def test_mistakes_are_explained(bowshot, shop, source, code, message):
    assert message in bowshot.refused(shop.url, "t.parquet", *source, code=code)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("select 'a' s; -- it's all", b"a"),
        ("select 'a' s /* ; */ ; /* x */ ;\n-- y\n", b"a"),
        ("select 'a; -- b' s", b"a; -- b"),
        ("select $q$a'; -- $q$ s; -- b", b"a'; -- "),
        ("select E'a\\'; -- ' s", b"a'; -- "),
    ],
)
def test_a_query_may_end_in_a_semicolon_and_comments(bowshot, shop, query, value):
    done = bowshot.run("copy", shop.url, "-", "--query", query, "--limit=1", "--format=jsonl")
    assert done.stdout == b'{"s":"' + value + b'"}\n'


def test_privileges_and_policies_apply(bowshot, shop):
    shop.execute(
        """create role clerk login password 'pw' connection limit 1;
        grant select on parted to clerk;
        grant select (id) on plain to clerk;
        alter table parted enable row level security;
        create policy even on parted using (id % 2 = 0)"""
    )
    url = f"postgres://clerk:pw@127.0.0.1:{shop.server.port}/{shop.name}"
    found, splits = ids(bowshot, url, "--table", "parted")  # Over the one connection allowed.
    assert sorted(found) == ALL[1::2] and splits > 1
    shop.execute("alter role clerk connection limit -1")
    assert ids(bowshot, url, "--table", "plain", "--select", "id") == (ALL, 1)
    assert "permission denied" in bowshot.refused(url, "t.parquet", "--table", "plain")


def test_all_splits_see_one_snapshot(bowshot, pg):
    pg.execute(f"create table t as {MAKE_ROWS}")
    pg.execute("select pg_advisory_lock(1)")
    gate = "id % 500 <> 0 or pg_advisory_xact_lock_shared(1) is not null"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        copy = pool.submit(ids, bowshot, pg.url, "--table", "t", "--where", gate)
        pg.wait_for_blocked()
        pg.execute("update t set id = -id where id % 3 = 0; delete from t where id % 7 = 0")
        pg.execute("select pg_advisory_unlock(1)")
        found, splits = copy.result()
    assert sorted(found) == ALL and splits > 3


@pytest.mark.parametrize("source", [("--table", "t"), ("--query", "table t")])
def test_a_table_that_is_being_reloaded_is_not_read_as_empty(bowshot, pg, source):
    pg.execute("create table t as select 1 id")
    with concurrent.futures.ThreadPoolExecutor() as pool, pg.connect() as loader:
        loader.execute("truncate t; insert into t values (2)")
        copy = pool.submit(ids, bowshot, pg.url, *source)
        pg.wait_for_blocked()
        loader.commit()
        assert copy.result()[0] == [2]


def test_an_exported_snapshot_can_be_given(bowshot, pg):
    pg.execute(f"create table t as {MAKE_ROWS}")
    with pg.connect() as holder:
        [snapshot] = holder.execute("select pg_export_snapshot()").fetchone()
        pg.execute("delete from t")
        for source in (("--table", "t"), ("--query", "table t")):
            assert sorted(ids(bowshot, pg.url, *source, "--snapshot", snapshot)[0]) == ALL
        pg.execute("truncate t")
        error = bowshot.refused(pg.url, "t.parquet", "--table", "t", "--snapshot", snapshot)
        assert "truncated or rewritten" in error


def test_a_standby_is_read_in_parallel(bowshot):
    with postgres_server({"fsync": "off"}) as primary:
        primary.psql(f"create table t as {MAKE_ROWS}")
        with postgres_server({"fsync": "off"}, standby_of=primary) as standby:
            ports = f"{primary.port},{standby.port}"
            env = {"PGHOST": "127.0.0.1,127.0.0.1", "PGPORT": ports, "PGUSER": "postgres"}
            env |= {"PGPASSWORD": primary.password, "PGTARGETSESSIONATTRS": "standby"}
            where = "pg_is_in_recovery()"
            found, splits = ids(bowshot, "postgres://", "--table=t", "--where", where, env=env)
    assert sorted(found) == ALL and splits > 3


@pytest.mark.parametrize("lane", ["force", "off"])
@pytest.mark.parametrize("fault", ["error", "lost connection", "ctrl-c"])
def test_x2_a_failed_export_leaves_the_earlier_file(bowshot, pg, tmp_path, fault, lane):
    bowshot.copy(pg.url, "t.parquet", "--query", "select 1 g")
    earlier = (tmp_path / "t.parquet").read_bytes()

    pg.execute("select pg_advisory_lock(1)")
    last = "1 / (g - g)" if fault == "error" else "length(pg_advisory_xact_lock(1)::text)"
    query = f"select case when g < 50000 then g else {last} end from generate_series(1, 50000) g"
    with bowshot.start("copy", pg.url, "t.parquet", "--query", query, "--lane", lane) as process:
        if fault == "lost connection":
            pg.execute("select pg_terminate_backend(%s)", [pg.wait_for_blocked()])
        elif fault == "ctrl-c":
            pg.wait_for_blocked()
            process.send_signal(signal.SIGINT)
        error = process.stderr.read().decode()
    assert process.returncode > 0
    causes = {"error": "division by zero", "lost connection": "terminating connection"}
    assert causes.get(fault, "") in error
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]
    pg.wait_for("select bool_and(granted) from pg_locks")  # The server has stopped too.


@pytest.mark.parametrize("lane", ["force", "off"])
def test_x5_batches_are_bounded_in_bytes(bowshot, pg, tmp_path, lane):
    query = "select repeat(md5(g::text), 32768) v from generate_series(1, 300) g"
    peak = bowshot.peak_memory(pg.url, "t.parquet", "--query", query, "--lane", lane)
    assert peak < 200e6  # The rows are 315 MB.
    assert pq.read_metadata(tmp_path / "t.parquet").num_rows == 300
