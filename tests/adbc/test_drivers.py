"""Finding drivers, and the PostgreSQL, SQLite and Flight SQL drivers."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import adbc_driver_sqlite
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.adbc.flight_sql import Server
from tests.support.drivers import DRIVERS, adbc_url, through_driver

LANES = pytest.mark.parametrize("lane", ["auto", "off"])
SQLITE_LIBRARY = Path(adbc_driver_sqlite.__file__).with_name("libadbc_driver_sqlite.so")


@pytest.fixture
def bowshot(bowshot):
    bowshot.env |= DRIVERS
    return bowshot


@pytest.fixture
def export(bowshot, tmp_path):
    def run(url, *arguments):
        bowshot.copy(url, "out.parquet", *arguments)
        return pq.read_table(tmp_path / "out.parquet")

    return run


@pytest.fixture
def flight():
    with Server() as server:
        server.url = adbc_url("flightsql", uri=server.uri)
        yield server


def test_a_driver_is_found_by_name_manifest_or_path(bowshot, tmp_path):
    manifest = tmp_path / "mine.toml"
    manifest.write_text(f'manifest_version = 1\n[Driver]\nshared = "{SQLITE_LIBRARY}"\n')
    nothing = {"VIRTUAL_ENV": ""}
    for url, env in [
        ("adbc://sqlite", DRIVERS),
        ("adbc://sqlite", nothing | {"ADBC_DRIVER_PATH": str(SQLITE_LIBRARY.parent)}),
        ("adbc://mine", nothing | {"ADBC_DRIVER_PATH": str(tmp_path)}),
        (f"adbc://{manifest}", nothing),
        (f"adbc://{SQLITE_LIBRARY}", nothing),
        (f"adbc://?driver={SQLITE_LIBRARY}&entrypoint=AdbcDriverInit", nothing),
    ]:
        assert bowshot.run("copy", url, "-", "--query", "select 1 v", env=env).stdout == b"v\n1\n"


def test_a_missing_driver_says_how_to_install_it(bowshot):
    said = bowshot.refused("adbc://snowflake", "-", "--table", "t")

    assert "pip install adbc-driver-snowflake" in said


def test_options_reach_the_driver(bowshot):
    for key in ["colour", "connection.colour", "statement.colour"]:
        assert "colour" in bowshot.refused(f"adbc://sqlite?{key}=red", "-", "--query", "select 1")


def test_X3_secrets_are_not_printed(bowshot, pg):
    wrong = pg.url.replace(pg.server.password, "canary%40pw")
    for url in [
        through_driver(wrong),
        adbc_url("postgresql", uri=wrong),
        adbc_url("postgresql", uri=wrong.replace("%40", "%zz")),
        adbc_url("sqlite", **{"adbc.authorization_header": "Bearer canary"}),
    ]:
        assert "canary" not in bowshot.refused(url, "-", "--table", "t", "-v")


@LANES
def test_T1_postgres_labels_become_types(pg, export, lane):
    query = (
        "select 1.5::numeric(6,2) sized, 0.142857142857142857142857 open,"
        " repeat('9', 80)::numeric huge,"
        " '{}'::jsonb j, '00000000-0000-0000-0000-000000000001'::uuid u, '::1'::inet address,"
        " 4000000000::oid id, array[1.5]::numeric(3,1)[] numbers"
    )

    pg.execute(f"create table t as {query}")

    table = export(pg.url, "--use-adbc", "--table", "t", "--lane", lane)

    assert [(column.type, column[0].as_py()) for column in table.columns] == [
        (pa.decimal128(6, 2), Decimal("1.5")),
        (pa.decimal128(38, 24), Decimal("0.142857142857142857142857")),
        (pa.string(), "9" * 80),
        (pa.json_(), "{}"),
        (pa.uuid(), uuid.UUID(int=1)),
        (pa.string(), "::1"),
        (pa.string(), "4000000000"),
        (pa.list_(pa.decimal128(3, 1)), [Decimal("1.5")]),
    ]


def test_T1_a_longer_fraction_after_the_sample_widens_the_column(pg, export):
    query = "select case when g < 20000 then g else 0.125 end v from generate_series(1, 20000) g"

    assert export(through_driver(pg.url), "--query", query)["v"][-1].as_py() == Decimal("0.125")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("'NaN'::numeric(6,1)", "NaN"),
        ("'infinity'::timestamp", "infinity"),
        ("'-infinity'::date", "-infinity"),
        ("'{{p,q},{r,s}}'::text[]", "{{p,q},{r,s}}"),
    ],
)
def test_T3_T7_T11_what_the_postgres_driver_would_garble_is_refused(
    bowshot, pg, export, value, text
):
    url, query = through_driver(pg.url), f"select {value} v"

    assert 'column "v"' in bowshot.refused(url, "out.parquet", "--query", query)
    assert export(url, "--query", query, "--columns", "v:text")["v"].to_pylist() == [text]


@LANES
def test_T6_a_postgres_load_encodes_for_the_target_column(bowshot, pg, tmp_path, lane):
    pg.execute("create table t(j jsonb, n numeric(8,2), d date)")
    bc = pa.array([-735_160], pa.date32())
    pq.write_table(pa.table({"n": [5], "j": ['{"k":1}'], "d": bc}), tmp_path / "t.parquet")

    bowshot.copy("t.parquet", through_driver(pg.url), "--mode", "append", "--lane", lane)

    assert pg.rows("select n::text, j, d::text from t") == [("5.00", {"k": 1}, "0044-03-15 BC")]


def test_a_type_that_only_the_server_reads_takes_the_rows_lane(bowshot, pg):
    pg.execute("create table a(v inet); insert into a values ('::1')")

    report = bowshot.copy(pg.url, pg.url, "--use-adbc", "--table", "a", "--into", "b")

    assert report["plan"]["target"]["lane"] == "rows"
    assert (pg.types("b"), pg.rows("table b")) == (pg.types("a"), pg.rows("table a"))


def test_T20_R5_sqlite_values_are_not_bent_to_the_first_rows(sqlite, export):
    sqlite.execute("create table t(v integer, s text, r real)")
    url = through_driver(sqlite.url)
    assert export(url, "--table", "t").schema.types == [pa.int64(), pa.string(), pa.float64()]

    sqlite.execute(
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000)"
        " insert into t(v) select i from n;"
        " insert into t values (9007199254740993, 'x', 0.1), (2.5, '', 1)"
    )
    assert export(url, "--table", "t").slice(20000).to_pydict() == {
        "v": ["9007199254740993", "2.5"],
        "s": ["x", ""],
        "r": [0.1, 1.0],
    }


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_modes_work_through_a_driver(bowshot, open_database, tmp_path, kind):
    database = open_database(kind)

    def load(rows, *arguments):
        table = pa.table(list(zip(*rows, strict=True)), ["id", "at", 'a "b'])
        pq.write_table(table, tmp_path / "t.parquet")
        bowshot.copy("t.parquet", through_driver(database.url), "--verify", *arguments)
        assert database.tables() == ["t"]
        return database.rows('select id, "a ""b" from t order by id')

    early, late = dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2)
    keys = ["--mode", "incremental", "--primary-key", "id", "--update-key", "at"]
    assert load([(1, early, "a"), (2, early, "b")], *keys) == [(1, "a"), (2, "b")]
    assert load([(2, late, "c"), (3, late, "d")], *keys) == [(1, "a"), (2, "c"), (3, "d")]
    assert load([(4, late, "e")], "--mode", "full-refresh") == [(4, "e")]
    assert load([(5, late, "f")], "--mode", "truncate") == [(5, "f")]


def test_flight_sql_is_a_source(flight, export):
    flight.rows("create table Sales as select i id, i / 4 share from range(5000) t(i)")

    table = export(flight.url, "--table", "Sales", "--where", "id >= 4998", "--select", "share")
    assert table.to_pydict() == {"share": [1249.5, 1249.75]}
    assert export(flight.url, "--query", "from Sales").num_rows == 5000


@LANES
def test_flight_sql_is_a_target_of_what_needs_no_transaction(bowshot, flight, tmp_path, lane):
    flight.ingests = lane == "auto"
    row = {"n": 2**64 - 1, "d": Decimal("1.25"), "s": "it's", "day": dt.date(2024, 2, 29)}
    types = [pa.uint64(), pa.decimal128(3, 2), pa.string(), pa.date32()]
    pq.write_table(
        pa.Table.from_pylist([row], pa.schema(zip(row, types, strict=True))), tmp_path / "t.parquet"
    )
    arguments = ["t.parquet", flight.url, "--lane", lane]

    bowshot.copy(*arguments, "--verify")
    assert "already exists" in bowshot.refused(*arguments)
    bowshot.copy(*arguments, "--mode", "append")
    assert "no transactions" in bowshot.refused(*arguments, "--mode", "full-refresh")

    assert flight.rows("from t") == 2 * [tuple(row.values())]
    assert flight.rows("show tables") == [("t",)]
