"""Incremental and backfill loads, in every database."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pytest

OLD = [(1, 10, "a"), (2, 20, "b"), (4, 5, None)]
NEW = [(2, 21, "B"), (3, 30, "c"), (4, 5, None)]
BY_KEY = "--mode incremental --primary-key id"
BY_CURSOR = "--mode incremental --update-key at"
BY_BOTH = f"{BY_KEY} --update-key at"


@pytest.mark.parametrize(
    ("strategy", "expected", "counts"),
    [
        ("update_insert", [OLD[0], *NEW], {"rows inserted": 1, "rows updated": 1}),
        ("delete_insert", [OLD[0], *NEW], {"rows inserted": 3, "rows deleted": 2}),
        ("insert", [*OLD[:2], *NEW[1:]], {"rows inserted": 1}),
        ("update", [OLD[0], NEW[0], OLD[2]], {"rows updated": 1}),
    ],
)
def test_merge_strategies(load, strategy, expected, counts):
    load(OLD, BY_KEY)
    assert load(NEW, f"{BY_KEY} --merge-strategy {strategy}") == counts
    assert load.held() == expected
    assert load.database.tables() == ["t"]


def test_a_change_of_case_or_to_null_is_a_change(load):
    blind = {
        "sqlite": "nocase",
        "duckdb": "nocase",
        "mysql": "utf8mb4_general_ci",
        "postgres": '"C"',
    }
    load.database.execute(
        f'create table t (id bigint, "at" bigint, v text collate {blind[load.database.kind]})'
    )
    for value in ["a", "A", "A ", None, ""]:
        load([(1, 1, value)], BY_KEY)
        assert load.held() == [(1, 1, value)]


def test_delete_missing_hard_sees_rows_below_the_watermark(load):
    load(OLD, BY_BOTH)
    assert load(NEW, f"{BY_BOTH} --delete-missing hard")["rows deleted"] == 1
    assert load.held() == NEW
    load([], [*BY_KEY.split(), "--delete-missing", "hard", "--delete-where", "id > 2"])
    assert load.held() == NEW[:1]


def test_delete_missing_soft_stamps_once_and_restores(load):
    flags = f"{BY_KEY} --delete-missing soft"
    gone = 'select id from t where "_sling_deleted_at" is not null'
    load(OLD)
    assert load(NEW, flags)["rows marked deleted"] == 1
    assert load(NEW, flags) == {}
    assert load.database.rows(gone) == [(1,)]
    assert load(OLD, flags)["rows restored"] == 1
    assert load.database.rows(gone) == [(3,)]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_flags_that_would_destroy_rows_by_surprise_are_refused(load):
    load(OLD)
    for flags, word in [
        (f"{BY_KEY} --delete-missing hard --where id>1", "--delete-where"),
        (f"{BY_KEY} --delete-missing hard --where id>2 --delete-where id>0", "--query"),
        (f"{BY_KEY} --delete-missing hard --limit 1", "--limit"),
        (f"{BY_KEY} --delete-missing soft --offset 1", "--offset"),
        (f"{BY_KEY} --delete-missing hard --rejects bad.csv", "--rejects"),
        (f"{BY_BOTH} --delete-missing hard --watermark 25", "--watermark"),
        ("--mode append --delete-missing hard", "incremental"),
        ("--mode append --merge-strategy insert", "incremental"),
        ("--mode append --schema-changes recreate", "full-refresh"),
    ]:
        assert word in load.refused(NEW, flags, code=2)


def test_a_query_that_filters_itself_deletes_no_row_that_the_source_has(bowshot, open_database):
    source, target = open_database("sqlite"), open_database("sqlite")
    source.execute("create table t (id int, at int); insert into t values (1, 1), (2, 2), (3, 3)")
    bowshot.copy(source.url, target.url, "--table", "t")
    source.execute("delete from t where id = 2")
    copy = [source.url, target.url, "--into", "t", *BY_BOTH.split(), "--delete-missing", "hard"]
    message = bowshot.refused(
        *copy, "--query", "select * from t where at > {incremental_value}", code=2
    )
    assert "{incremental_where_cond}" in message
    bowshot.copy(*copy, "--query", "select * from t where {incremental_where_cond}")
    assert target.rows("select id from t order by id") == [(1,), (3,)]


def test_backfill_merges_an_inclusive_range(load):
    load([(2, 20, "stale"), (9, 25, "kept")])
    rows = [(1, 19, "a"), (2, 20, "b"), (3, 30, "c"), (4, 31, "d"), (5, None, "e")]
    load(rows, "--mode backfill --primary-key id --update-key at --range 20,30")
    assert load.held() == [*rows[1:3], (9, 25, "kept")]


def instants(zone):
    return [
        dt.datetime(2025, 1, 1, 0, 0, 59, micros, zone) for micros in (999_000, 999_900, 999_901)
    ]


CURSORS = {
    "integer": (pa.int64(), [9, 2**53, 2**53 + 1]),
    "decimal": (
        pa.decimal128(30, 20),
        [Decimal(f"{n}.{d:020}") for n, d in [(9, 0), (10, 1), (10, 2)]],
    ),
    "date": (pa.date32(), [dt.date(999, 1, 1), dt.date(2024, 2, 29), dt.date(2024, 3, 1)]),
    "timestamp": (pa.timestamp("us"), instants(None)),
    "zoned": (pa.timestamp("us", "UTC"), instants(dt.UTC)),
    "string": (pa.string(), ["B'\\", "a", "é"]),  # In the order of their bytes.
}


@pytest.mark.parametrize("cursor", CURSORS)
def test_i1_i2_i7_the_watermark_is_exact_and_ties_arrive_once(bowshot, load, open_database, cursor):
    kind, (low, middle, high) = CURSORS[cursor]
    source = open_database(load.database.kind)
    columns = {"id": pa.int64(), "at": kind}
    for rows, read in [
        ([(1, low), (2, middle)], 2),
        ([], 1),
        ([(3, middle), (4, high)], 3),
        ([], 1),
    ]:
        if rows:
            name, _ = load.arguments(rows, "", columns)
            bowshot.copy(name, source.url, "--mode", "append")
        report = bowshot.copy(source.url, load.database.url, "--table", "t", *BY_CURSOR.split())
        assert (report["rows"], report["counts"].get("rows inserted", 0)) == (read, len(rows))
    assert load.held("id") == [(1,), (2,), (3,), (4,)]


def test_a_limit_that_ties_use_up_is_reported(bowshot, load, sqlite):
    sqlite.execute("create table t (id int, at int); insert into t values (1, 1), (2, 1), (3, 2)")
    copy = ["copy", sqlite.url, load.database.url, "--table", "t", *BY_BOTH.split(), "--limit"]
    stalled = ["--limit" in bowshot.run(*copy, limit).stderr for limit in (2, 2, 3)]
    assert stalled == [False, True, False]
    assert load.held("id") == [(1,), (2,), (3,)]


def test_equal_rows_at_the_watermark_keep_their_number(load):
    row = (1, 10, None)
    for copies in [2, 2, 3]:
        load([row] * copies, BY_CURSOR)
        assert load.held() == [row] * copies
    load([], BY_CURSOR)
    assert load.held() == [row] * 3, "I7: the source lost the rows, and the target must not"


def test_a_new_column_does_not_bring_the_tied_rows_twice(load):
    load([(1, 10)], BY_CURSOR, {"id": pa.int64(), "at": pa.int64()})
    for _ in range(2):
        load([(1, 10, "x")], BY_CURSOR)
        assert load.held() == [(1, 10, "x")]


@pytest.mark.parametrize("flags", [BY_CURSOR, BY_BOTH])
def test_i3_i4_late_commits_and_null_update_keys_arrive_once(load, flags):
    rows = [(1, None, "null"), (2, 11, "first")]
    load(rows[:1], flags)
    load(rows, flags)
    rows += [(3, 10, "late"), (4, None, "null")]
    load(rows, flags)
    assert load.held() == rows[:2] + rows[3:]
    load(rows, f"{flags} --look-back 1")
    assert load.held() == rows


def test_i5_of_duplicate_keys_the_newest_wins(load):
    rows = [(1, 2, "new"), (1, 1, "old"), (1, None, "undated"), (2, 2, "first"), (2, 2, "last")]
    assert load(rows, BY_BOTH)["duplicate keys dropped"] == 3
    assert load.held() == [(1, 2, "new"), (2, 2, "last")]


def test_i5_without_an_update_key_the_last_duplicate_wins(load):
    rows = [(n % 7, n, "x" * 400) for n in range(30_000)]
    load(rows, f"{BY_KEY} --threads 3 --memory 8MiB")
    assert load.held() == sorted(rows[-7:])


def test_i6_keys_that_hold_null_match(load):
    keys = [(None, None), (None, 1), (1, None), (1, 1)]
    flags = "--mode incremental --primary-key id,at --delete-missing hard"
    for value in "xy":
        load([(*key, value) for key in keys * 2], flags)
        assert load.held() == [(*key, value) for key in keys]
    load([(None, 1, "y")], flags)
    assert load.held() == [(None, 1, "y")]


@pytest.mark.parametrize("flags", [BY_KEY, BY_CURSOR])
def test_random_histories_end_as_a_model_of_them_does(load, flags):
    rng = random.Random(4)
    log, clock = [], 0
    for _ in range(6):
        ids = [rng.randrange(12) for _ in range(rng.randrange(6))]
        for key in ids:
            clock += rng.randrange(2)
            log.append((key, clock, rng.choice(["a", "A", ""])))
        load(log[len(log) - len(ids) :] if flags == BY_KEY else log, flags)
        expected = {row[0]: row for row in log}.values() if flags == BY_KEY else log
        assert load.held() == sorted(expected)
