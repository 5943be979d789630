"""One MySQL server for the session, and a fresh database for each test."""

import contextlib
import itertools

import pymysql
import pytest

from tools.servers.mysql import USER, mysql_server
from tools.servers.process import LOOPBACK

SETTINGS = {
    "innodb-flush-log-at-trx-commit": 0,
    "innodb-flush-method": "nosync",
    "innodb-doublewrite": "OFF",
    "disable-log-bin": "ON",
    "performance-schema": "OFF",
    # Far from the usual, so that a result that depends on one of them comes out wrong.
    "default-time-zone": "+05:45",
    "character-set-server": "latin1",
    "sql-mode": "",
    "transaction-isolation": "READ-COMMITTED",
}

_numbers = itertools.count()


class Database:
    """A database as PyMySQL, the second client, sees it: in UTC, with "quoted" names allowed.

    Statements commit at once.
    """

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.url = server.url(name)
        self.connection = self.connect(autocommit=True)

    def connect(self, **options):
        """Opens a further connection, for the caller to close."""
        return pymysql.connect(
            host=LOOPBACK,
            port=self.server.port,
            user=USER,
            password=self.server.password,
            database=self.name,
            sql_mode="ANSI_QUOTES,STRICT_ALL_TABLES",
            init_command="set time_zone = '+00:00'",
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
            **options,
        )

    def rows(self, sql, parameters=None):
        """Runs statements, and returns the rows of the last."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    execute = rows

    def value(self, sql, parameters=None):
        [[value]] = self.rows(sql, parameters)
        return value

    def tables(self):
        return sorted(name for name, kind in self.rows("show full tables") if kind != "VIEW")

    def types(self, table):
        """Maps each column of a table to its type."""
        return dict(
            self.rows(
                "select column_name, column_type from information_schema.columns"
                " where table_schema = database() and table_name = %s order by ordinal_position",
                [table],
            )
        )


@contextlib.contextmanager
def fresh_database(server):
    """For fixtures of a wider scope."""
    name = f"db{next(_numbers)}"
    server.sql(f"create database {name}")
    database = Database(server, name)
    with database.connection:
        yield database


@pytest.fixture(scope="session")
def my_server():
    with mysql_server(SETTINGS) as server:
        yield server


@pytest.fixture
def my(my_server):
    with fresh_database(my_server) as database:
        yield database
