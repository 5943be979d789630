"""Every kind of database behind one second client.

Each has `kind`, `url`, `execute(sql)`, `rows(sql)`, `value(sql)`, `tables()` and `types(table)`.
Statements commit at once, and take names in double quotes.
"""

import contextlib
import importlib
import sqlite3

import duckdb
import pytest

KINDS = ["sqlite", "duckdb", "postgres", "mysql"]
SERVERS = ["postgres", "mysql"]


class Embedded:
    """Opens its file for each call, so that bowshot finds it unlocked."""

    def __init__(self, path):
        self.path = path
        self.url = f"{self.kind}://{path}"

    def rows(self, sql, parameters=()):
        with contextlib.closing(self.connect()) as connection:
            return connection.execute(sql, parameters).fetchall()

    def value(self, sql, parameters=()):
        [[value]] = self.rows(sql, parameters)
        return value

    def types(self, table):
        return dict(self.rows("select name, type from pragma_table_info(?)", [table]))


class Sqlite(Embedded):
    kind = "sqlite"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None, timeout=30)

    def execute(self, sql):
        with contextlib.closing(self.connect()) as connection:
            connection.executescript(f"pragma synchronous = off; {sql}")

    def tables(self):
        names = self.rows("select name from sqlite_schema where type = 'table' order by 1")
        return [name for (name,) in names]


class DuckDb(Embedded):
    kind = "duckdb"

    def connect(self):
        # The client is newer than the library in bowshot, which must be able to read the file.
        settings = {
            "storage_compatibility_version": "v1.2.0",
            "autoinstall_known_extensions": False,
            "threads": 1,
        }
        return duckdb.connect(self.path, config=settings)

    def execute(self, sql):
        self.rows(sql)

    def tables(self):
        return [name for (name,) in self.rows("select table_name from duckdb_tables() order by 1")]


@pytest.fixture
def open_database(request, tmp_path):
    """Returns a function that gives a further empty database of a kind."""
    with contextlib.ExitStack() as stack:
        opened = []

        def open_one(kind):
            if kind in SERVERS:
                # Not at the top: pytest must be the first to import a plugin.
                module = importlib.import_module(f"tests.support.{kind}")
                server = request.getfixturevalue("pg_server" if kind == "postgres" else "my_server")
                database = stack.enter_context(module.fresh_database(server))
                database.kind = kind
            else:
                client = Sqlite if kind == "sqlite" else DuckDb
                database = client(tmp_path / f"db{len(opened)}.{kind}")
            opened.append(database)
            return database

        yield open_one


@pytest.fixture(params=KINDS)
def database(request, open_database):
    """An empty database of each kind in turn."""
    return open_database(request.param)


@pytest.fixture
def sqlite(open_database):
    return open_database("sqlite")
