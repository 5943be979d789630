"""Every type, through every pair of connectors, in both lanes."""

import contextlib
import itertools
import re
import shutil

import pytest

from tests.matrix import ends
from tests.matrix.corpus import COLUMNS, ROWS, number
from tests.support import mysql, postgres
from tests.support.databases import DuckDb, Sqlite
from tests.support.drivers import DRIVERS, through_driver
from tools.dev.environments import ROOT

PLACES = ["parquet", "postgres", "mysql", "sqlite", "duckdb", "adbc-postgres"]
PAIRS = [
    *itertools.product(PLACES, PLACES),
    ("parquet", "adbc-sqlite"),
    ("adbc-sqlite", "parquet"),
]


def kind_of(name):
    return name.removeprefix("adbc-")


def url_of(name, place):
    return place.url if name == place.kind else through_driver(place.url)


def held_by(*kinds):
    return [c for c in COLUMNS if all(c.type_in(kind) != "-" for kind in kinds)]


def canonical(column, values):
    return [None if value is None else column.canonical(value) for value in values]


@pytest.fixture(scope="module")
def values():
    return {column.name: column.values() for column in COLUMNS}


@pytest.fixture(scope="module")
def expected(values):
    return {column.name: canonical(column, values[column.name]) for column in COLUMNS}


@pytest.fixture(scope="module")
def filled(request, tmp_path_factory, values):
    """Returns a function that gives the place of a kind that holds the corpus."""
    folder = tmp_path_factory.mktemp("corpus")
    places = {}
    with contextlib.ExitStack() as stack:

        def fill(kind):
            if kind in places:
                return places[kind]
            if kind in ("postgres", "mysql"):
                module, server = (
                    (postgres, "pg_server") if kind == "postgres" else (mysql, "my_server")
                )
                place = stack.enter_context(module.fresh_database(request.getfixturevalue(server)))
                place.kind = kind
            else:
                client = {"parquet": ends.Parquet, "sqlite": Sqlite, "duckdb": DuckDb}[kind]
                place = client(folder / f"t.{kind}")
            ends.write(place, held_by(kind), values)
            return places.setdefault(kind, place)

        yield fill


@pytest.fixture
def empty(open_database, tmp_path):
    return lambda kind: (
        ends.Parquet(tmp_path / "t.parquet") if kind == "parquet" else open_database(kind)
    )


@pytest.mark.parametrize("lane", ["auto", "off"])
@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_every_value_arrives(bowshot, filled, empty, expected, source, target, lane):
    columns = held_by(kind_of(source), kind_of(target))
    names = ["id", *(column.name for column in columns)]
    place = empty(kind_of(target))
    table = [] if source == "parquet" else ["--table", "t"]

    report = bowshot.copy(
        url_of(source, filled(kind_of(source))),
        url_of(target, place),
        *table,
        *("--select", ",".join(names), "--lane", lane),
        env=DRIVERS,
    )

    for name, end in [(source, "source"), (target, "target")]:
        wanted = "rows" if lane == "off" and name != "parquet" else "arrow"
        assert report["plan"][end]["lane"] == wanted, report["plan"][end]
    found = ends.read(place)
    assert list(found) == names
    assert found["id"] == list(range(ROWS))
    wrong = {}
    for column in columns:
        pairs = zip(canonical(column, found[column.name]), expected[column.name], strict=True)
        if differing := [(got, want) for got, want in pairs if got != want]:
            wrong[column.name] = f"{len(differing)} differ, such as {differing[0]}"[:300]
    assert wrong == {}


@pytest.mark.parametrize("lane", ["auto", "off"])
@pytest.mark.parametrize(
    ("target", "column"),
    [("mysql", "not_finite"), ("postgres", "text_with_nul"), ("adbc-postgres", "text_with_nul")],
)
def test_T18_a_value_without_a_place_is_refused(bowshot, filled, empty, target, column, lane):
    place = empty(kind_of(target))
    arguments = [filled("parquet").url, url_of(target, place), "--select", f"id,{column}"]

    assert f'column "{column}"' in bowshot.refused(*arguments, "--lane", lane, env=DRIVERS)
    assert place.tables() == []


@pytest.mark.parametrize("kind", ["postgres", "mysql", "sqlite", "duckdb"])
def test_the_manual_names_the_types_that_are_created(bowshot, filled, empty, kind):
    manual = (ROOT / "docs/types.md").read_text().partition("\n| Arrow |")[2].partition("\n\n")[0]
    rows = [line.strip("| ").split(" | ") for line in manual.splitlines()]
    at = 1 + [heading.lower() for heading in rows[0]].index(kind)
    named = {re.sub(r"\W+", "_", row[0]).strip("_"): row[at].strip("`") for row in rows[2:]}
    place = empty(kind)

    bowshot.copy(filled("parquet").url, place.url, "--select", ",".join(named), "--limit", "0")

    assert place.types("t") == named


def test_chinook_goes_through_every_database_unchanged(
    bowshot, shared_data, open_database, tmp_path
):
    original = Sqlite(shutil.copy(shared_data / "chinook/Chinook_Sqlite.sqlite", tmp_path))
    chain = [original, *map(open_database, ["postgres", "mysql", "duckdb"])]
    assert len(original.tables()) == 11

    for table in original.tables():
        last = ends.Parquet(tmp_path / f"{table}.parquet")
        for source, target in itertools.pairwise([*chain, last]):
            bowshot.copy(source.url, target.url, "--table", table)

        key = original.value(
            "select group_concat(name) from pragma_table_info(?) where pk", [table]
        )
        want, found = ends.read(original, table, key), ends.read(last, table, key)
        for name, declared in original.types(table).items():
            if declared.startswith("NUMERIC"):
                want[name] = [number(value) for value in want[name]]
            if declared == "DATETIME":
                found[name] = [value.isoformat(" ") for value in found[name]]
        assert found == want

        described = 'select name, "notnull" <> 0, pk <> 0 from pragma_table_info(?)'
        assert chain[-1].rows(described, [table]) == original.rows(described, [table])
