"""Ten thousand rows of every type: its extremes first, then seeded values, and NULLs throughout."""

import datetime as dt
import json
import math
import random
import re
import struct
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

ROWS = 10_000
UTC = dt.UTC
MICRO = dt.timedelta(microseconds=1)


@dataclass
class Column:
    name: str
    arrow: pa.DataType
    # As Postgres, MySQL, SQLite and DuckDB declare it; "-" where the values have no place.
    declared: str
    extremes: list
    draw: Callable
    # Turns what a client gives, perhaps as text, into something to compare.
    canonical: Callable = lambda value: value

    def type_in(self, kind):
        names = dict(
            zip(["postgres", "mysql", "sqlite", "duckdb"], self.declared.split("|"), strict=True)
        )
        return names.get(kind, str(self.arrow))

    def values(self):
        generator = random.Random(self.name)
        drawn = (self.draw(generator) if generator.random() < 0.9 else None for _ in range(ROWS))
        return [*self.extremes, None, *drawn][:ROWS]


def parsed(parse):
    return lambda value: parse(value) if isinstance(value, str) else value


def number(value):
    return Decimal(repr(value) if isinstance(value, float) else value)


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def instant(value):
    value = parsed(dt.datetime.fromisoformat)(value)
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def time_of_day(value):
    if isinstance(value, dt.timedelta):
        return (dt.datetime.min + value).time()
    return parsed(dt.time.fromisoformat)(value)


def span(value):
    if isinstance(value, dict):
        value = pa.MonthDayNano(list(value.values()))
    if isinstance(value, pa.MonthDayNano):
        assert (value.months, value.days, value.nanoseconds % 1000) == (0, 0, 0)
        return value.nanoseconds // 1000 * MICRO
    if not isinstance(value, str):
        return value
    if iso := re.fullmatch(r"PT(?:(.+)H)?(?:(.+)M)?(?:(.+)S)?", value):
        hours, minutes, seconds = (Decimal(part or 0) for part in iso.groups())
    else:
        sign = -1 if value.startswith("-") else 1
        hours, minutes, seconds = (sign * abs(Decimal(part)) for part in value.split(":"))
    return int(((hours * 60 + minutes) * 60 + seconds) * 10**6) * MICRO


def document(value):
    """In a list, so that JSON's null differs from NULL."""
    return [parsed(lambda text: json.loads(text, parse_float=Decimal))(value)]


def mapping(value):
    return dict(parsed(json.loads)(value))


def integers(name, arrow, declared):
    bits, signed = arrow.bit_width, pa.types.is_signed_integer(arrow)
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return Column(name, arrow, declared, [low, high, 0], lambda r: r.randint(low, high), number)


def decimals(precision, scale, sqlite, duckdb=None):
    name, top = f"decimal({precision},{scale})", 10**precision - 1
    arrow = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)

    def scaled(unscaled):
        return Decimal(f"{unscaled}e-{scale}")

    return Column(
        f"decimal_{precision}_{scale}",
        arrow,
        f"{name}|{name}|{sqlite}|{duckdb or name}",
        [scaled(unscaled) for unscaled in (top, -top, 1, -1, 0)],
        lambda r: scaled(r.randint(-top, top) // 10 ** r.randrange(precision)),
        number,
    )


def between(low, high):
    return lambda r: low + r.randint(0, (high - low) // MICRO) * MICRO


def text(generator, letters="ab Z09'\"\\\t\n\r,;%_éß日本😀"):
    return "".join(generator.choices(letters, k=generator.randrange(12)))


TEXTS = ["", " ", "a ", "NULL", "\\N", "\\.", "007", "1e3", "';--", "\x1a\x7f\ufeff", "é" * 70_000]
FIRST, LAST, EPOCH = dt.datetime.min, dt.datetime.max, dt.datetime(1970, 1, 1)
MOMENTS = [FIRST, LAST, EPOCH, EPOCH - MICRO, dt.datetime(1582, 10, 10), dt.datetime(2400, 2, 29)]
LONGEST = dt.timedelta(hours=838, minutes=59, seconds=59)

COLUMNS = [
    Column(
        "bool",
        pa.bool_(),
        "boolean|boolean|boolean|boolean",
        [True, False],
        lambda r: r.random() < 0.5,
    ),
    integers("int8", pa.int8(), "smallint|tinyint|tinyint|tinyint"),
    integers("int16", pa.int16(), "smallint|smallint|smallint|smallint"),
    integers("int32", pa.int32(), "integer|int|int|integer"),
    integers("int64", pa.int64(), "bigint|bigint|bigint|bigint"),
    integers("uint8", pa.uint8(), "smallint|tinyint unsigned|int|utinyint"),
    integers("uint16", pa.uint16(), "integer|smallint unsigned|int|usmallint"),
    integers("uint32", pa.uint32(), "bigint|int unsigned|bigint|uinteger"),
    integers("uint64", pa.uint64(), "numeric(20)|bigint unsigned|text|ubigint"),
    Column(
        "float32",
        pa.float32(),
        "real|float|real|float",
        [single(value) for value in (3.4028234e38, -3.4028234e38, 1e-45, 7.038531e-26, 0.1)],
        lambda r: single(r.uniform(-1, 1) * 10 ** r.randint(-30, 30)),
        single,
    ),
    Column(
        "float64",
        pa.float64(),
        "float8|double|real|double",
        [
            1.7976931348623157e308,
            -1.7976931348623157e308,
            5e-324,
            2.2250738585072014e-308,
            0.1,
            0.0,
        ],
        lambda r: r.uniform(-1, 1) * 10.0 ** r.randint(-300, 300),
    ),
    Column(
        "not_finite",
        pa.float64(),
        "float8|-|real|double",
        [math.nan, math.inf, -math.inf],
        lambda r: r.random(),
        lambda value: repr(float(value)),
    ),
    decimals(9, 2, "decimal(9,2)"),
    decimals(18, 7, "text"),
    decimals(38, 10, "text"),
    decimals(65, 30, "text", "varchar"),
    Column("text", pa.string(), "text|longtext charset utf8mb4|text|varchar", TEXTS, text),
    Column(
        "text_with_nul",
        pa.string(),
        "-|longtext charset utf8mb4|text|varchar",
        ["\0", "a\0b"],
        lambda r: text(r, "a\0'"),
    ),
    Column(
        "bytes",
        pa.binary(),
        "bytea|longblob|blob|blob",
        [b"", bytes(range(256)), b"\\N", b"\xff" * 70_000],
        lambda r: r.randbytes(r.randrange(10)),
    ),
    Column(
        "date",
        pa.date32(),
        "date|date|date|date",
        [moment.date() for moment in MOMENTS],
        lambda r: between(FIRST, LAST)(r).date(),
        parsed(dt.date.fromisoformat),
    ),
    Column(
        "time",
        pa.time64("us"),
        "time|time(6)|time|time",
        [dt.time.min, dt.time.max],
        lambda r: between(FIRST, LAST)(r).time(),
        time_of_day,
    ),
    Column(
        "timestamp",
        pa.timestamp("us"),
        "timestamp|datetime(6)|datetime|timestamp",
        MOMENTS,
        between(FIRST, LAST),
        parsed(dt.datetime.fromisoformat),
    ),
    Column(
        "instant",
        pa.timestamp("us", "UTC"),
        "timestamptz|datetime(6) comment 'UTC'|timestamptz|timestamptz",
        [instant(moment) for moment in MOMENTS],
        lambda r: instant(between(FIRST, LAST)(r)),
        instant,
    ),
    Column(
        "duration",
        pa.duration("us"),
        "interval|time(6)|text|interval",
        [LONGEST, -LONGEST, MICRO, -MICRO, 0 * MICRO],
        between(-LONGEST, LONGEST),
        span,
    ),
    Column(
        "uuid",
        pa.uuid(),
        "uuid|char(36)|uuid|uuid",
        [uuid.UUID(int=0), uuid.UUID(int=2**128 - 1), uuid.UUID(int=2**127)],
        lambda r: uuid.UUID(int=r.getrandbits(128)),
        parsed(uuid.UUID),
    ),
    Column(
        "json",
        pa.json_(),
        "jsonb|json|json_text|json",
        ["null", "{}", '""', "1.5", '[18446744073709551615, {"é": "\\u00e9\\n"}]'],
        lambda r: json.dumps({text(r): [r.randint(-99, 99), text(r), None, True]}),
        document,
    ),
    Column(
        "list",
        pa.list_(pa.int64()),
        "bigint[]|json|json_text|bigint[]",
        [[], [None], [-(2**63), 2**63 - 1]],
        lambda r: [r.randint(-99, 99) for _ in range(r.randrange(4))],
        document,
    ),
    Column(
        "texts",
        pa.list_(pa.string()),
        "text[]|json|json_text|varchar[]",
        [[], [None, "NULL", "", "{}"]],
        lambda r: [text(r) for _ in range(r.randrange(3))],
        document,
    ),
    Column(
        "struct",
        pa.struct([("a b", pa.bool_()), ("c", pa.list_(pa.bool_()))]),
        'jsonb|json|json_text|struct("a b" boolean, c boolean[])',
        [{"a b": None, "c": None}],
        lambda r: {"a b": r.random() < 0.5, "c": [r.random() < 0.5 for _ in range(r.randrange(3))]},
        document,
    ),
    Column(
        "map",
        pa.map_(pa.string(), pa.int32()),
        "jsonb|json|json_text|map(varchar, integer)",
        [{}, {"": None, "a": 1, "A": 2}],
        lambda r: {text(r): r.randint(-99, 99) for _ in range(r.randrange(3))},
        mapping,
    ),
]
