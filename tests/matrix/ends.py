"""Writes and reads a table named "t" in each kind of place, never through bowshot."""

import contextlib
import datetime as dt
import json
import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from psycopg.types.string import TextLoader

from tests.matrix.corpus import MICRO, ROWS


def as_arrow(columns, values):
    arrays = {"id": pa.array(range(ROWS), pa.int32())}
    for column in columns:
        cells = values[column.name]
        if column.arrow == pa.uuid():
            cells = [cell and cell.bytes for cell in cells]
        arrays[column.name] = pa.array(cells, column.arrow)
    return pa.table(arrays)


def clock(span):
    seconds, micros = divmod(abs(span) // MICRO, 10**6)
    sign = "-" if span.days < 0 else ""
    return f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{micros:06}"


def as_parameter(value, kind):
    """Returns a value as a row-by-row client takes it."""
    match value:
        case list() if kind == "postgres":
            return value
        case list() | dict():
            return json.dumps(value)
        case dt.timedelta():
            return clock(value)
        case dt.datetime() if kind == "mysql":
            return str(value.replace(tzinfo=None))
        case Decimal():
            return f"{value:f}"
        case dt.date() | dt.time() | uuid.UUID():
            return str(value)
        case float() if math.isnan(value):
            return "NaN"
        case int() if value >= 2**63:
            return str(value)
    return value


class Parquet:
    kind = "parquet"

    def __init__(self, path):
        self.url = str(path)


def write(place, columns, values):
    if place.kind == "parquet":
        return pq.write_table(as_arrow(columns, values), place.url, row_group_size=3000)
    declared = ", ".join(f'"{column.name}" {column.type_in(place.kind)}' for column in columns)
    place.execute(f"create table t(id integer not null primary key, {declared})")
    if place.kind == "duckdb":
        table = as_arrow(columns, values)
        wide = [column.name for column in columns if pa.types.is_decimal256(column.arrow)]
        for name in wide:
            texts = pa.array([as_parameter(value, "duckdb") for value in values[name]])
            table = table.set_column(table.column_names.index(name), name, texts)
        with contextlib.closing(place.connect()) as connection:
            return connection.from_arrow(table).insert_into("t")

    cells = [[as_parameter(value, place.kind) for value in values[c.name]] for c in columns]
    rows = list(zip(range(ROWS), *cells, strict=True))
    if place.kind == "postgres":
        with place.connection.cursor().copy("copy t from stdin") as copy:
            for row in rows:
                copy.write_row(row)
        return None
    marks = ", ".join(["?" if place.kind == "sqlite" else "%s"] * len(rows[0]))
    with contextlib.closing(place.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("begin")
        cursor.executemany(f"insert into t values ({marks})", rows)
        return connection.commit()


def read(place, table="t", key="id"):
    """Maps the name of each column to its values, in the order of the key."""
    if place.kind == "parquet":
        return (
            pq.read_table(place.url)
            .sort_by([(name, "ascending") for name in key.split(",")])
            .to_pydict()
        )
    types = place.types(f'"{table}"' if place.kind == "postgres" else table)
    # MySQL prints only six digits of a FLOAT.
    names = [
        f'"{n}"' + " * 1e0" * (place.kind == "mysql" and t == "float") for n, t in types.items()
    ]
    order = ", ".join(f'"{name}"' for name in key.split(","))
    select = f'select {", ".join(names)} from "{table}" order by {order}'
    if place.kind == "duckdb":
        with contextlib.closing(place.connect()) as connection:
            connection.execute("set TimeZone = 'UTC'")
            return connection.sql(select).to_arrow_table().to_pydict()
    if place.kind == "postgres":
        place.execute("set TimeZone = 'UTC'")
        for name in ("json", "jsonb"):
            place.connection.adapters.register_loader(name, TextLoader)
    return dict(zip(types, map(list, zip(*place.rows(select), strict=True)), strict=True))
