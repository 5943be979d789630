"""The benchmark's output check passes right values in any type, and nothing else."""

import pytest

from bench.check import difference, digest
from bench.data import connect_duckdb
from bench.tables import TABLES


@pytest.fixture(scope="module")
def db():
    with connect_duckdb() as connection:
        for name in ("mixed", "nested"):
            connection.register(name, TABLES[name].generate(500))
        yield connection


def compare(db, query, table="mixed"):
    return difference(digest(db.table(table)), db.sql(query))


@pytest.mark.parametrize(
    "query",
    [
        "FROM mixed ORDER BY uid",
        "SELECT COLUMNS(*)::VARCHAR FROM mixed",
        "SELECT * REPLACE (amount::DOUBLE AS amount, quantity::BIGINT AS quantity) FROM mixed",
        "SELECT * REPLACE (uid::BLOB AS uid, active::INT AS active) FROM mixed",
        "SELECT * REPLACE (json_pretty(payload) AS payload) FROM mixed",
    ],
)
def test_the_same_values_pass_in_another_order_or_type(db, query):
    assert compare(db, query) == ""


@pytest.mark.parametrize(
    ("column", "wrong"),
    [
        ("quantity", "quantity + 1"),
        ("quantity", "quantity + 0.25"),
        ("quantity", "quantity || '.25'"),
        ("amount", "amount + 0.0001"),
        ("amount", "amount + 0.00001"),
        ("amount", "amount::DOUBLE + 1e-7"),
        ("score", "nextafter(score, 1000)"),
        ("active", "NOT active"),
        ("born", "born + INTERVAL 1 HOUR"),
        ("created_at", "created_at + INTERVAL 1 MICROSECOND"),
        ("updated_at", "replace(updated_at::VARCHAR, '+00', '+01')"),
        ("uid", "'00000000-0000-4000-8000-000000000000'::UUID"),
        ("payload", "json_merge_patch(payload, '{\"app\": 1}')"),
        ("payload", "to_json(payload::VARCHAR)"),
        ("note", "note || ' '"),
        ("note", "NULL"),
    ],
)
def test_one_wrong_value_is_found(db, column, wrong):
    row = f"(SELECT min(id) FROM mixed WHERE {column} IS NOT NULL)"
    query = (
        f"SELECT * REPLACE ({wrong} AS {column}) FROM mixed WHERE id = {row}"
        f" UNION ALL FROM mixed WHERE id <> {row}"
    )
    assert compare(db, query) == f"changes values of {column}"


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("FROM mixed WHERE id > 1", "has 499 rows, not 500"),
        ("SELECT * EXCLUDE note, 1 AS extra FROM mixed", "lacks note; adds extra"),
        ("SELECT * REPLACE (501 - id AS id) FROM mixed", "moves values between rows"),
        ("SELECT * REPLACE (nullif(note, '') AS note) FROM mixed", "changes values of note"),
        (
            "SELECT * REPLACE (coalesce(views::VARCHAR, 'n/a') AS views) FROM mixed",
            "changes values of views",
        ),
    ],
)
def test_other_faults_are_named(db, query, said):
    assert compare(db, query) == said


def test_a_wrong_value_inside_a_list_is_found(db):
    query = "SELECT * REPLACE (if(id = 7, list_append(tags, NULL), tags) AS tags) FROM nested"
    assert compare(db, query, "nested") == "changes values of tags"
