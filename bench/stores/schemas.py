"""A schema for replications: one table dealt out by its key over 200 small and 3 large ones."""

from __future__ import annotations

import duckdb

from bench.stores.base import Store
from bench.stores.files import Parquet
from bench.stores.postgres import TARGET, Postgres
from bench.task import EVERY_TABLE, Place

_LIST_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


class _Dealt(Store):
    """Is checked as one table, with a further column `dealt_to` for the table that holds a row."""

    @property
    def dealing(self) -> str:
        """SQL for the name of a row's table. The small tables share a tenth of the rows."""
        key = self.data.table.key[0]
        small, large = f"'small_' || {key} % 2000", f"'large_' || {key} % 3"
        return f"CASE WHEN {key} % 10 = 3 THEN {small} ELSE {large} END"

    def expected(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        return super().expected(connection).project(f"*, {self.dealing} AS dealt_to")


class PostgresSchema(_Dealt, Postgres):
    def source(self) -> Place:
        database = self.source_database()
        self.server.psql(f"SELECT pg_prewarm(tablename::text) FROM ({_LIST_TABLES})", database)
        return Place("postgres", self.server.url(database), EVERY_TABLE)

    def source_database(self) -> str:
        def script() -> str:
            table, key = self.table, self.data.table.key[0]
            deal = (
                f"CREATE TABLE %1$I AS SELECT * FROM {table} WHERE %2$s = %1$L;"
                f" CREATE INDEX ON %1$I ({key})"
            )
            return (
                f"{self.fill()}; CREATE INDEX ON {table} (({self.dealing})); ANALYZE {table};"
                f" SELECT format('{deal}', name, $${self.dealing}$$)"
                f" FROM (SELECT DISTINCT {self.dealing} AS name FROM {table}) \\gexec\n"
                f"DROP TABLE {table}"
            )

        return self.database(f"{self.data.name}_dealt", script)

    def query(self) -> str:
        tables = self.server.psql(_LIST_TABLES, TARGET).split()
        return " UNION ALL ".join(f"SELECT *, '{t}'::text AS dealt_to FROM {t}" for t in tables)


class UpToDateSchema(PostgresSchema):
    """A target that holds every row already."""

    merges = True

    def target(self) -> Place:
        self.recreate(TARGET, template=self.source_database())
        return Place("postgres", self.location(), EVERY_TABLE)


class ParquetFolder(_Dealt, Parquet):
    """One file for each table."""

    def location(self) -> str:
        return f"{self.scratch / 'tables'}/"

    def read(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        rows = connection.read_parquet(f"{self.location()}*.parquet", filename=True)
        return rows.project("* EXCLUDE filename, parse_filename(filename, true) AS dealt_to")
