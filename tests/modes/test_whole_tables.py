"""The modes that add or replace all rows, in every database."""

import time

import pyarrow as pa
import pytest

OLD = [(1, 10, "a"), (2, 20, "b")]
NEW = [(2, 21, "c"), (3, 30, None)]


@pytest.mark.parametrize("lane", ["force", "off"])
def test_each_mode_leaves_the_rows_that_it_should(load, lane):
    assert load(OLD, f"--lane {lane}") == {"rows inserted": 2}
    for mode, rows, expected in [
        ("append", NEW, OLD + NEW),
        ("full-refresh", NEW, NEW),
        ("truncate", OLD, OLD),
        ("append", [], OLD),
        ("definition-only", NEW, []),
    ]:
        load(rows, f"--mode {mode} --lane {lane}")
        assert load.held() == expected, mode
        assert load.database.tables() == ["t"]


def test_an_existing_table_is_refused_without_a_mode(load):
    load(OLD)
    assert "--mode" in load.refused(NEW)


def test_snapshots_pile_up_with_their_times(load):
    for _ in range(2):
        load(OLD, "--mode snapshot --primary-key id")
    assert load.held("id") == [(1,), (1,), (2,), (2,)]
    assert load.database.value('select count(distinct "_sling_loaded_at") from t') == 2


@pytest.mark.parametrize("flags", ["", "--mode incremental --primary-key id"])
def test_a_new_table_keeps_the_key_and_not_null(bowshot, load, sqlite, flags):
    sqlite.execute("create table t (id integer primary key, v text not null, w text)")
    sqlite.execute("insert into t values (1, 'a', null)")
    bowshot.copy(sqlite.url, load.database.url, "--table", "t", *flags.split())
    assert load.has_key("(1, 'b', null)")
    with pytest.raises(Exception, match=r"(?i)null"):
        load.database.execute("insert into t values (2, null, null)")


def test_duplicates_of_a_declared_key_fail_unless_one_is_the_newest(load):
    rows = [(1, 2, "new"), (1, 1, "old")]
    assert "_bowshot" not in load.refused(rows, "--primary-key id")
    load(rows, "--primary-key id --update-key at")
    assert load.held() == [(1, 2, "new")]


@pytest.mark.parametrize("mode", ["full-refresh", "truncate"])
def test_r1_r3_a_refresh_keeps_views_indexes_and_constraints(load, mode):
    load(OLD)
    load.database.execute("create view names as select v from t")
    load.database.execute('create unique index by_at on t ("at")')
    load(NEW, f"--mode {mode}")
    assert set(load.database.rows("select * from names")) == {("c",), (None,)}
    assert load.has_key("(9, 30, 'x')")


def test_a_refresh_keeps_the_primary_key(load):
    load(OLD, "--primary-key id")
    load(NEW, "--mode full-refresh")
    assert load.held() == NEW
    assert load.has_key("(3, 0, 'x')")


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_r2_a_refresh_keeps_grants_and_the_name_of_the_key(load):
    keys = "select conname from pg_constraint where conrelid = 't'::regclass and contype = 'p'"
    load(OLD, "--primary-key id")
    load(NEW, "--mode full-refresh")
    assert load.database.value(keys) == "t_pkey"
    load.database.execute("grant select on t to pg_monitor")
    load(OLD, "--mode full-refresh")
    assert load.database.value("select has_table_privilege('pg_monitor', 't', 'select')")


@pytest.mark.parametrize("mode", ["full-refresh", "truncate", "append", "incremental"])
def test_r4_x1_a_bad_row_changes_nothing(load, mode):
    load.database.execute("create table t (id bigint not null check (id < 5))")
    load.database.execute("insert into t values (1)")
    flags = f"--mode {mode}" + (" --primary-key id" if mode == "incremental" else "")
    assert '"id"' in load.refused([(2,), (None,)], flags, {"id": pa.int64()})
    assert "oops" in load.refused([("2",), ("oops",)], flags, {"id": pa.string()})
    assert "check" in load.refused([(2,), (7,)], flags, {"id": pa.int64()}).lower()


def test_r5_an_empty_source_gives_an_empty_table_with_its_types(bowshot, load, sqlite):
    sqlite.execute("create table t (s text, r real)")
    bowshot.copy(sqlite.url, load.database.url, "--table", "t")
    load.database.execute("insert into t values ('007', 0.1)")
    assert load.held() == [("007", 0.1)]
    bowshot.copy(sqlite.url, load.database.url, "--table", "t", "--mode", "full-refresh")
    assert load.held() == []


@pytest.mark.parametrize("database", ["postgres", "mysql"], indirect=True)
def test_a_refresh_spares_the_rows_that_refer_to_the_table(load):
    load(OLD, "--primary-key id")
    load.database.execute(
        "create table child (id bigint, foreign key (id) references t (id) on delete cascade)"
    )
    load.database.execute("insert into child values (2)")
    for mode in ["full-refresh", "truncate"]:
        load(NEW, f"--mode {mode}")
        assert load.held() == NEW
        assert load.database.rows("select * from child") == [(2,)]
    assert "several rows" in load.refused(NEW + NEW, "--mode full-refresh")
    merge = "--mode incremental --primary-key id --merge-strategy delete_insert"
    assert "update_insert" in load.refused(NEW, merge)


def test_generated_columns_are_left_to_the_database(load):
    stored = "" if load.database.kind == "duckdb" else "stored"
    load.database.execute(
        f"create table t (id bigint, twice bigint generated always as (id * 2) {stored})"
    )
    columns = {"id": pa.int64(), "twice": pa.int64()}
    load([(1, 2)], "--mode append", columns)
    load([(1, 2), (2, 4)], "--mode incremental --primary-key id", columns)
    assert load.held() == [(1, 2), (2, 4)]


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "flags", ["full-refresh", "truncate", "append --lane off", "incremental --primary-key at"]
)
def test_identity_columns_and_partitions_are_loaded(load, flags):
    load.database.execute(
        """create table t (id bigint generated always as identity, at bigint, v text)
             partition by range (at);
           create table low partition of t for values from (0) to (15);
           create table high partition of t default"""
    )
    load(OLD, f"--mode {flags}")
    assert load.database.rows("select * from high") == OLD[1:]
    assert load.database.value("insert into t (at) values (1) returning id") == 3


def test_verify_sees_the_rows_of_the_load_alone(load):
    for flags in ["", "append", "full-refresh", "truncate", "incremental --primary-key id"]:
        counts = load(OLD, "--verify" + (flags and f" --mode {flags}"))
        assert counts["rows verified"] == 2, flags
    assert load.held() == OLD


def test_plan_prints_the_statements_and_changes_nothing(bowshot, load):
    load(OLD)
    before = load.state()
    plan = bowshot.plan(*load.arguments(NEW, "--mode incremental --primary-key id"))
    verbs = [statement.split()[0] for statement in plan["target"]["statements"]]
    assert verbs.index("BEGIN") < verbs.index("UPDATE") < verbs.index("COMMIT")
    assert load.state() == before


def test_pre_sql_stands_or_falls_with_the_load(load):
    load.database.execute('create table t (id bigint check (id < 5), "at" bigint, v text)')
    load(OLD, "--mode append")
    flags = ["--mode", "append", "--pre-sql", "delete from t where id = 2; update t set v = ';'"]
    load.refused([(7, 0, "")], flags)
    load(NEW, flags)
    assert load.held() == [(1, 10, ";"), *NEW]


def test_indexes_are_made_once(bowshot, load):
    flags = "--mode full-refresh --index (v,ID) --unique at"
    load(OLD, flags)
    statements = bowshot.plan(*load.arguments(NEW, flags))["target"]["statements"]
    assert not any(
        statement.startswith(("CREATE INDEX", "CREATE UNIQUE")) for statement in statements
    )
    load(NEW, "--mode full-refresh --unique id")
    assert load.has_key("(9, 30, 'x')")
    assert load.has_key("(3, 99, 'x')")


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
def test_a_check_that_is_added_during_a_refresh_is_kept(bowshot, database, open_database):
    database.execute("create table t (id bigint); insert into t values (1)")
    source = open_database("postgres")
    source.execute("select pg_advisory_lock(1)")
    query = "select 2::bigint as id from pg_advisory_xact_lock(1)"
    flags = ["--query", query, "--into", "t", "--mode", "full-refresh"]
    with bowshot.start("copy", source.url, database.url, *flags) as process:
        try:
            while len(database.tables()) == 1:  # Until the table has been cloned.
                assert process.poll() is None
                time.sleep(0.02)
            database.execute("alter table t add constraint positive check (id > 0)")
        finally:
            source.execute("select pg_advisory_unlock(1)")
    assert process.returncode == 0
    assert database.rows("select distinct id from t") == [(2,)]
    with pytest.raises(Exception, match="positive"):
        database.execute("insert into t values (0)")
