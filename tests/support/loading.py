"""Loads rows, given as tuples, into table t of the `database` fixture."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

DEFAULT_COLUMNS = {"id": pa.int64(), "at": pa.int64(), "v": pa.string()}


def table_of(rows, columns=None):
    schema = columns if isinstance(columns, pa.Schema) else pa.schema(columns or DEFAULT_COLUMNS)
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


class Load:
    def __init__(self, bowshot, database):
        self.bowshot = bowshot
        self.database = database

    def arguments(self, rows, flags, columns=None, name="t.parquet"):
        """`flags` is a list, or a text to be split at spaces."""
        pq.write_table(table_of(rows, columns), self.bowshot.folder / name, row_group_size=1000)
        return name, self.database.url, *(flags.split() if isinstance(flags, str) else flags)

    def __call__(self, rows, flags="", columns=None):
        """Expects success, and returns the counts."""
        return self.bowshot.copy(*self.arguments(rows, flags, columns))["counts"]

    def refused(self, rows, flags="", columns=None, code=1):
        """Expects a failure that changes nothing, and returns the message."""
        before = self.state()
        message = self.bowshot.refused(*self.arguments(rows, flags, columns), code=code)
        assert self.state() == before
        return message

    def held(self, columns="*"):
        """The rows of t, sorted with NULL first."""
        rows = self.database.rows(f"select {columns} from t")
        return sorted(rows, key=lambda row: [(value is not None, value) for value in row])

    def state(self):
        tables = self.database.tables()
        return tables, "t" in tables and (self.database.types("t"), self.held())

    def has_key(self, row):
        """Whether the database refuses a second row like this one, which is written in SQL."""
        try:
            self.database.execute(f"insert into t values {row}")
        except Exception as error:
            assert any(word in str(error).lower() for word in ("duplicate", "unique")), error
            return True
        return False


@pytest.fixture
def load(bowshot, database):
    return Load(bowshot, database)
