"""One PostgreSQL server for the session, and a fresh database for each test."""

import contextlib
import itertools
import time

import psycopg
import pytest

from tools.servers.postgres import postgres_server

SETTINGS = {
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum": "off",
    "jit": "off",
    "shared_buffers": "64MB",
    # Far from the usual, so that a result that depends on one of them comes out wrong.
    "TimeZone": "Asia/Kathmandu",
    "DateStyle": "ISO,DMY",
}

_numbers = itertools.count()


class Database:
    """A database as psycopg, the second client, sees it. Statements commit at once."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.url = server.url(name)
        self.connection = self.connect(autocommit=True)

    def connect(self, **options):
        """Opens a further connection, for the caller to close."""
        return psycopg.connect(self.url, client_encoding="UTF8", **options)

    def execute(self, sql, parameters=None):
        return self.connection.execute(sql, parameters)

    def rows(self, sql, parameters=None):
        return self.execute(sql, parameters).fetchall()

    def value(self, sql, parameters=None):
        [[value]] = self.rows(sql, parameters)
        return value

    def wait_for(self, sql):
        """Returns the query's one value as soon as that is true."""
        while not (value := self.value(sql)):
            time.sleep(0.01)
        return value

    def wait_for_blocked(self):
        """Returns the process id of a session once it waits for a lock."""
        return self.wait_for("select min(pid) from pg_locks where not granted")

    def tables(self):
        """The sorted names of all of the user's tables, in any schema."""
        return [name for (name,) in self.rows("select relname from pg_stat_user_tables order by 1")]

    def types(self, table):
        """Maps each column of a table, named as in SQL, to its type."""
        return dict(
            self.rows(
                "select attname, format_type(atttypid, atttypmod) from pg_attribute where"
                " attrelid = %s::regclass and attnum > 0 and not attisdropped order by attnum",
                [table],
            )
        )


@contextlib.contextmanager
def fresh_database(server, options=""):
    """For fixtures of a wider scope. `options` are those of CREATE DATABASE."""
    name = f"db{next(_numbers)}"
    with psycopg.connect(server.url(), autocommit=True) as admin:
        admin.execute(f"create database {name} {options}")
        database = Database(server, name)
        with database.connection:
            yield database
        admin.execute(f"drop database {name} with (force)")


@pytest.fixture(scope="session")
def pg_server():
    with postgres_server(SETTINGS) as server:
        yield server


@pytest.fixture
def pg(pg_server):
    with fresh_database(pg_server) as database:
        yield database


@pytest.fixture
def pg2(pg_server):
    """A second database, for copies from Postgres to Postgres."""
    with fresh_database(pg_server) as database:
        yield database
