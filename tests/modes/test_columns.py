"""Names, and how an existing table follows its source, in every database."""

from decimal import Decimal

import pyarrow as pa
import pytest

STRICT = pytest.mark.parametrize("database", ["duckdb", "postgres", "mysql"], indirect=True)


def test_n1_names_that_differ_in_case_are_kept_or_refused(load):
    columns = {"Qty": pa.int64(), "qty": pa.int64()}
    if load.database.kind == "postgres":
        load([(1, 2)], "", columns)
        load([(4, 3)], "--mode append", dict(reversed(columns.items())))
        assert load.held('"Qty", qty') == [(1, 2), (3, 4)]
    else:
        assert "--select" in load.refused([(1, 2)], "", columns)


def test_n4_odd_names_are_quoted_in_every_statement(load):
    columns = {"select": pa.int64(), 'a"b': pa.int64(), "c`d {table}; --": pa.string()}
    for value, flags in enumerate(
        [
            ["incremental", "--primary-key", "select", "--update-key", 'a"b'],
            ["incremental", "--primary-key", "select", "--delete-missing", "hard"],
            ["full-refresh", "--index", "select"],
            ["incremental", "--update-key", 'a"b'],
        ]
    ):
        row = (max(value, 2), value, str(value))
        load([row], ["--into", '"Order.Lines \'s"', "--mode", *flags], columns)
        assert max(load.database.rows('select * from "Order.Lines \'s"')) == row
    assert load.database.tables() == ["Order.Lines 's"]


def test_n5_each_side_spells_the_keys_in_its_own_way(bowshot, load, sqlite):
    sqlite.execute('create table t ("Id" int, "ChangedAt" timestamp)')
    sqlite.execute("insert into t values (1, '2025-01-01 10:00:00')")
    load.database.execute("create table t (changedat timestamp, id bigint)")
    for key in [[], [], ["--primary-key", "ID"]]:
        flags = ["--table", "t", "--mode", "incremental", "--update-key", "changedAt", *key]
        bowshot.copy(sqlite.url, load.database.url, *flags)
        assert load.held("id") == [(1,)]


@pytest.mark.parametrize("mode", ["append", "full-refresh", "incremental --primary-key id"])
def test_columns_are_matched_by_name_and_new_ones_added(load, mode):
    load.database.execute("create table t (own bigint default 7, id bigint)")
    columns = {"extra": pa.string(), "ID": pa.int32()}
    flags = f"--mode {mode}"
    assert '"extra"' in load.refused([("x", 1)], f"{flags} --schema-changes none", columns)
    load([("x", 1)], flags, columns)
    assert load.held() == [(7, 1, "x")]


def test_a_table_that_shares_no_column_is_replaced_only_on_request(load):
    load([(1, 2, "a")], "--primary-key id")
    columns = {"other": pa.string()}
    assert "recreate" in load.refused([("x",)], "--mode full-refresh", columns)
    for flags in ["", "--primary-key other --update-key other"]:
        load([("x",)], f"--mode full-refresh --schema-changes recreate {flags}", columns)
        assert load.held() == [("x",)]
        assert load.database.tables() == ["t"]


@pytest.mark.parametrize(
    ("narrow", "offered", "fits", "too_large"),
    [
        ("integer", pa.int64(), 5, 2**40),
        ("decimal(4,1)", pa.decimal128(9, 3), Decimal("1.5"), Decimal("12345.125")),
        ("varchar(3)", pa.string(), "ééé", "four"),
    ],
)
def test_a_column_is_widened_only_when_a_value_needs_it(load, narrow, offered, fits, too_large):
    load.database.execute(f"create table t (v {narrow} not null)")
    declared = load.database.types("t")
    load([(fits,)], "--mode append", {"v": offered})
    assert load.database.types("t") == declared
    load([(too_large,)], "--mode append", {"v": offered})
    assert {value for (value,) in load.held()} == {fits, too_large}
    with pytest.raises(Exception, match=r"(?i)null"):
        load.database.execute("insert into t values (null)")


@pytest.mark.parametrize(
    ("kind", "narrow", "old", "offered", "new"),
    [
        ("postgres", "varchar(3)", "a", "char(4)", "four"),
        ("postgres", "varchar(3)", "a", "varchar(4)", "four"),
        ("mysql", "varchar(3)", "a ", "char(4)", "four"),
        ("mysql", "tinyint unsigned", 5, "year", 2024),
        ("mysql", "tinyint", 5, "year", 2024),
    ],
)
def test_widening_leaves_the_old_values_as_they_are(
    bowshot, open_database, kind, narrow, old, offered, new
):
    database = open_database(kind)
    database.execute(f"create table t (v {narrow}); insert into t values ({old!r})")
    database.execute(f"create table s (v {offered}); insert into s values ({new!r})")
    bowshot.copy(database.url, database.url, "--table", "s", "--into", "t", "--mode", "append")
    assert database.rows("select v from t order by v") == [(old,), (new,)]


@STRICT
def test_widening_can_be_forbidden_and_is_never_lossy(load):
    load.database.execute("create table t (v integer, w bigint)")
    flags = "--mode append --schema-changes add"
    assert "1099511627776" in load.refused([(2**40,)], flags, {"v": pa.int64()})
    assert "2.5" in load.refused([(2.5,)], "--mode append", {"w": pa.float64()})


def test_a_number_is_no_update_key_in_a_column_of_text(load):
    load.database.execute('create table t (id bigint, "at" text, v text)')
    assert "before 9" in load.refused([(1, 9, "a")], "--mode incremental --update-key at")


@pytest.mark.parametrize("database", ["postgres", "mysql"], indirect=True)
def test_a_name_that_would_be_cut_short_is_refused(load):
    assert "--select" in load.refused([(1,)], "", {"c" * 65: pa.int64()})
    assert "--into" in load.refused([(1, 2, "a")], f"--into {'t' * 65}")


@STRICT
def test_t20_mixed_values_become_text_even_late_in_the_table(bowshot, load, sqlite):
    sqlite.execute(
        """create table t (v integer, w timestamp);
           with recursive n(i) as (select 1 union all select i + 1 from n where i < 40000)
           insert into t select 1, '2024-01-02' from n;
           insert into t values (1, 1700000000), ('n/a', '2024-01-02'), (2.5, null)"""
    )
    result = bowshot.run("copy", sqlite.url, load.database.url, "--table", "t", "--memory", "8MiB")
    assert '"v" is declared INTEGER' in result.stderr
    assert set(load.database.rows("select v, w, count(*) from t group by v, w")) == {
        ("1", "2024-01-02", 40000),
        ("1", "1700000000", 1),
        ("n/a", "2024-01-02", 1),
        ("2.5", None, 1),
    }
    assert load.database.tables() == ["t"]
