"""Postgres types on their way to Parquet, and to another Postgres database."""

import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

lanes = pytest.mark.parametrize("lane", ["force", "off"])

USER_TYPES = """
create type mood as enum ('sad', 'so, "so"');
create domain price as numeric(8,2) check (value >= 0);
create type pair as (n int, "the price" price, tags text[], addr inet);
create extension hstore;
create extension seg;
"""
UUID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
PAIR = pa.struct(
    {
        "n": pa.int32(),
        "the price": pa.decimal128(8, 2),
        "tags": pa.list_(pa.string()),
        "addr": pa.string(),
    }
)
NO_PAIR = dict.fromkeys(PAIR.names)

# For each Postgres type: its Arrow type, and literals with the values that they must become.
READ = {
    "boolean": (pa.bool_(), {"t": True, "f": False}),
    "smallint": (pa.int16(), {"-32768": -32768, "32767": 32767}),
    "integer": (pa.int32(), {"-2147483648": -(2**31), "7": 7}),
    "bigint": (pa.int64(), {"9223372036854775807": 2**63 - 1, "-1": -1}),
    "oid": (pa.uint32(), {"4294967295": 2**32 - 1}),
    "real": (pa.float32(), {"1.5": 1.5, "-Infinity": float("-inf")}),
    "double precision": (pa.float64(), {"0.1": 0.1, "5e-324": 5e-324}),
    "numeric(15,2)": (pa.decimal128(15, 2), {"-0.07": Decimal("-0.07"), "1e12": 10**12, "0": 0}),
    "numeric(38,0)": (pa.decimal128(38, 0), {"9" * 38: 10**38 - 1}),
    "numeric(76,30)": (pa.decimal256(76, 30), {"-1e45": -(10**45), "1e-30": Decimal("1e-30")}),
    "numeric(3,-2)": (pa.decimal128(5, 0), {"99900": 99900}),
    "numeric(2,5)": (pa.decimal128(5, 5), {"0.00099": Decimal("0.00099")}),
    "numeric": (pa.decimal128(38, 3), {"1.125": Decimal("1.125"), "-20": -20}),
    "text": (pa.string(), {"": "", "é\n\\😀": "é\n\\😀", "x" * 65: "x" * 65}),
    "character(3)": (pa.string(), {"a": "a  "}),
    "character varying(5)": (pa.string(), {"ééééé": "ééééé"}),
    "bytea": (pa.binary(), {r"\x00ff5c0a": b"\x00\xff\\\n", "": b""}),
    "json": (pa.json_(), {'{"a":  1, "a": 2}': '{"a":  1, "a": 2}'}),
    "jsonb": (pa.json_(), {'{"a":1.10}': '{"a": 1.10}', "null": "null"}),
    "uuid": (pa.uuid(), {str(UUID): UUID}),
    "date": (pa.date32(), {"0001-01-01": dt.date.min, "9999-12-31": dt.date.max}),
    "time without time zone": (pa.time64("us"), {"23:59:59.999999": dt.time.max}),
    "time with time zone": (pa.string(), {"12:00:00.5+05:30": "12:00:00.5+05:30"}),
    "timestamp without time zone": (
        pa.timestamp("us"),
        {
            "2400-02-29 00:00:00.000001": dt.datetime(2400, 2, 29, microsecond=1),
            "1500-06-01": dt.datetime(1500, 6, 1),
            "9999-12-31": dt.datetime(9999, 12, 31),
        },
    ),
    "timestamp(3) with time zone": (
        pa.timestamp("us", "UTC"),
        {"1970-01-01 00:00+01": dt.datetime(1969, 12, 31, 23, tzinfo=dt.UTC)},
    ),
    "mood": (pa.string(), {'so, "so"': 'so, "so"'}),
    "price": (pa.decimal128(8, 2), {"1.5": Decimal("1.50")}),
    "text[]": (pa.list_(pa.string()), {"{}": [], "{p,NULL}": ["p", None]}),
    "numeric[]": (pa.list_(pa.decimal128(38, 2)), {"{1,0.25}": [1, Decimal("0.25")]}),
    "mood[]": (pa.list_(pa.string()), {"{sad}": ["sad"]}),
    "inet[]": (pa.list_(pa.string()), {"{::1,10.0.0.0/8}": ["::1", "10.0.0.0/8"]}),
    "box[]": (pa.list_(pa.string()), {"{(1,1),(0,0);NULL}": ["(1,1),(0,0)", None]}),
    "pair": (
        PAIR,
        {
            "(1,2.5,{a},::1)": {"n": 1, "the price": Decimal("2.5"), "tags": ["a"], "addr": "::1"},
            "(,,,)": NO_PAIR,
        },
    ),
    "inet": (pa.string(), {"10.1.2.3": "10.1.2.3"}),
    "int4range": (pa.string(), {"[1,2]": "[1,3)"}),
    "bit(3)": (pa.string(), {"101": "101"}),
    "point": (pa.string(), {"(0.1,1e300)": "(0.1,1e+300)"}),
    "regclass": (pa.string(), {"pg_type": "pg_type"}),
    "hstore": (pa.string(), {"a=>NULL": '"a"=>NULL'}),
}

# What only Postgres can hold, and further types.
SPECIAL = {
    "numeric(6,1)": ["NaN", "0"],
    "numeric": ["1.10", "1.1", "-Infinity", "9" * 200, "1e-300"],
    "double precision": ["NaN", "-0"],
    "date": ["infinity", "-infinity", "4713-01-01 BC", "5874897-12-31"],
    "timestamp with time zone": ["infinity", "-infinity", "294276-12-31 23:59:59.999999+00"],
    "time without time zone": ["24:00:00"],
    "interval": ["1 year -2 days 00:00:00.000001", "2562047788 hours", "infinity"],
    "interval day to second(3)": ["1 day 00:00:00.001"],
    "text[]": ["{}", "{p,NULL}", "{{p,q},{r,s}}", "[0:1]={p,q}"],
    "mood[]": ["{{sad},{NULL}}"],
    "price[]": ["{NaN,1}"],
    "pair": ["(1,NaN,{{a}},)"],
    "pair[]": ['{"(1,2,{},::1)",NULL}'],
    "money": ["-92233720368547758.08"],
    "xml": ["<a>é</a>"],
    '"char"': ["x"],
    "name": ["n"],
    "bit varying(9)": ["", "101010101"],
    "tsvector": ["a:1A b"],
    "tstzmultirange": ["{[2020-01-01,infinity)}"],
    "int2vector": ["1 2"],
    "macaddr8": ["08:00:2b:01:02:03:04:05"],
    "pg_lsn": ["16/B374D848"],
    "jsonpath": ["$.a[*]"],
}


def fill(db, columns):
    """Makes a table `t` with a column named after each type. The last row is all NULL."""
    names = ", ".join(f'"{type.replace('"', "")}" {type}' for type in columns)
    db.execute(f"create table t (id int primary key, {names})")
    rows = max(map(len, columns.values())) + 1
    for row in range(rows):
        values = [([*literals] + [None] * rows)[row] for literals in columns.values()]
        db.execute(f"insert into t values (%s{', %s' * len(values)})", [row, *values])
    return rows


def texts(db, table="t"):
    return db.rows(f"select x::text from {table} x order by id")


@pytest.fixture
def typed(pg):
    pg.execute(USER_TYPES)
    return pg


@lanes
def test_t8_t19_types_keep_their_meaning_in_parquet(bowshot, typed, tmp_path, lane):
    rows = fill(typed, {type: values for type, (_, values) in READ.items()})
    bowshot.copy(typed.url, "t.parquet", "--table", "t", "--lane", lane)

    table = pq.read_table(tmp_path / "t.parquet")
    for type, (arrow_type, values) in READ.items():
        assert table[type].type == arrow_type, type
        assert table[type].to_pylist() == ([*values.values()] + [None] * rows)[:rows], type
        assert table.field(type).metadata[b"bowshot.source_type"] == type.encode()
    assert not table.field("id").nullable
    assert table.field("id").metadata[b"bowshot.primary_key"] == b"1"


@lanes
@pytest.mark.parametrize("via", ["t.parquet", "t.arrow"])
def test_types_come_back_from_a_file(bowshot, typed, lane, via):
    fill(typed, {type: values for type, (_, values) in READ.items() if "numeric" not in type})
    bowshot.copy(typed.url, via, "--table", "t")
    bowshot.copy(via, typed.url, "--into", "back", "--lane", lane, "--verify")

    assert typed.types("back") == typed.types("t")
    assert texts(typed, "back") == texts(typed)


@lanes
@pytest.mark.parametrize(
    "columns", [SPECIAL, {type: values for type, (_, values) in READ.items()}], ids=["odd", "usual"]
)
def test_t3_t7_t11_t19_every_value_survives_to_postgres(bowshot, typed, pg2, lane, columns):
    pg2.execute("create type shifts_the_oids as enum ();" + USER_TYPES)
    fill(typed, columns)
    for mode in ("create", "truncate", "incremental"):
        key = ["--primary-key", "id"] if mode == "incremental" else []
        chosen = [] if mode == "create" else ["--mode", mode]
        bowshot.copy(typed.url, pg2.url, "--table", "t", "--lane", lane, *chosen, *key)
        assert pg2.types("t") == typed.types("t")
        assert texts(pg2) == texts(typed)


def test_a_type_without_a_binary_form_takes_the_rows_lane(bowshot, typed, pg2):
    pg2.execute(USER_TYPES)
    fill(typed, {"seg": ["1 .. 2.50"], "seg[]": ["{1,NULL}"], "numeric(6,1)": ["NaN"]})
    plan = bowshot.plan(typed.url, pg2.url, "--table", "t")
    assert (plan["source"]["lane"], plan["target"]["lane"]) == ("arrow", "rows")
    assert "no binary form" in bowshot.refused(typed.url, pg2.url, "--table=t", "--lane=force")
    bowshot.copy(typed.url, pg2.url, "--table", "t")
    assert texts(pg2) == texts(typed)


def test_built_in_types_stand_in_for_those_that_the_target_lacks(bowshot, typed, pg2):
    columns = {"mood": ["sad"], "mood[]": ["{sad}"], "price": ["NaN"], "price[]": ["{1}"]}
    fill(typed, columns | {"pair": ["(1,2,{},)"], "hstore": ["a=>b"]})
    bowshot.copy(typed.url, pg2.url, "--table", "t")
    stand_ins = ["text", "text[]", "numeric(8,2)", "numeric(8,2)[]", "text", "text"]
    assert [*pg2.types("t").values()] == ["integer", *stand_ins]
    assert texts(pg2) == texts(typed)


def test_a_domain_of_the_same_name_does_not_round(bowshot, typed, pg2):
    fill(typed, {"price": ["1.25"]})
    pg2.execute("create domain price as numeric(8,1); create table held (id int, price price)")
    bowshot.copy(typed.url, pg2.url, "--table", "t")
    assert texts(pg2) == texts(typed)
    assert "1.25" in bowshot.refused(
        typed.url, pg2.url, "--table=t", "--into=held", "--mode=append"
    )


def test_an_interval_keeps_its_three_parts(bowshot, pg, tmp_path):
    query = "select interval '14 months -3 days 0.000005 seconds' v"
    bowshot.copy(pg.url, "t.arrow", "--query", query)
    assert pyarrow.feather.read_table(tmp_path / "t.arrow")["v"].to_pylist() == [(14, -3, 5000)]
    bowshot.copy(pg.url, "t.parquet", "--query", query)
    bowshot.copy("t.parquet", pg.url)
    assert pg.value("select v::text from t") == "1 year 2 mons -3 days +00:00:00.000005"


@pytest.mark.parametrize(
    ("type", "literal", "named"),
    [
        ("numeric(6,1)", "NaN", "NaN"),
        ("timestamp", "infinity", "infinity"),
        ("timestamp", "294276-01-01 00:00:00", "after 294247"),
        ("date", "-infinity", "-infinity"),
        ("time", "24:00:00", "24:00:00"),
        ("interval", "2562048:00:00", "2562048 hours"),
        ("text[]", "{{p,q},{r,s}}", "[1:2][1:2]"),
        ("int[]", "[0:0]={1}", "[0:0]"),
    ],
)
def test_t3_t7_t11_a_special_value_is_refused_by_name(bowshot, pg, tmp_path, type, literal, named):
    pg.execute(f"create table t (v {type} not null); insert into t values ('{literal}')")
    copy = (pg.url, "t.parquet", "--table", "t")

    error = bowshot.refused(*copy)
    assert 'column "v"' in error and named in error and "--columns 'v:text'" in error
    assert not any(tmp_path.iterdir())

    bowshot.copy(*copy, "--columns", "v:text")
    assert pq.read_table(tmp_path / "t.parquet")["v"].to_pylist() == [literal]

    report = bowshot.copy(*copy, "--special-values", "null")
    assert pq.read_table(tmp_path / "t.parquet")["v"].to_pylist() == [None]
    assert report["counts"]['values of "v" written as NULL'] == 1


@pytest.mark.parametrize("source", [("--table", "t"), ("--query", "select * from t")])
def test_t1_a_numeric_without_bounds_keeps_every_digit(bowshot, pg, tmp_path, source):
    late = {"scale": "0.142857142857142857142857", "wide": "9" * 60, "huge": "9" * 80, "nan": "NaN"}
    pg.execute(
        """create table t as select g id, 3::numeric scale, 3::numeric wide, 3::numeric huge,
               3::numeric nan, array[3::numeric] list, repeat('x', 1000) padding
           from generate_series(1, 12000) g"""
    )
    pg.execute("insert into t values (0, %s, %s, %s, %s, '{0.5}')", [*late.values()])
    bowshot.copy(pg.url, "t.parquet", *source, "--threads", 2)

    table = pq.read_table(tmp_path / "t.parquet").sort_by("id").drop_columns(["id", "padding"])
    decimals = [pa.decimal128(38, 24), pa.decimal256(76, 0)]
    assert table.schema.types == [*decimals, *[pa.string()] * 2, pa.list_(pa.decimal128(38, 1))]
    assert table.num_rows == 12001
    first, second = table.slice(0, 2).to_pylist()
    assert {name: str(first[name]) for name in late} == late
    assert first["list"] == [Decimal("0.5")]
    assert [*second.values()] == [3, 3, "3", "3", [3]]


def test_a_small_result_is_computed_once(bowshot, pg, tmp_path):
    log = bowshot.run("copy", pg.url, "t.parquet", "--query", "select 1.5 v", "-v").stderr
    assert pq.read_table(tmp_path / "t.parquet")["v"].to_pylist() == [Decimal("1.5")]
    assert log.count("COPY (") == 1


def test_a_declared_decimal_replaces_the_guess(bowshot, pg, tmp_path):
    copy = (pg.url, "t.parquet", "--query", "select 1.25 v", "--columns")
    assert "1.25" in bowshot.refused(*copy, "v:decimal(9,1)", "--special-values", "null")
    bowshot.copy(*copy, "v:decimal(9,4)")
    assert pq.read_schema(tmp_path / "t.parquet").types == [pa.decimal128(9, 4)]


@lanes
def test_t21_long_text_arrives_whole(bowshot, pg, tmp_path, lane):
    query = "select repeat('é', n) v from unnest(array[100000, 0, 3000000, 1]) n"
    bowshot.copy(pg.url, "t.parquet", "--query", query, "--lane", lane)
    values = pq.read_table(tmp_path / "t.parquet")["v"].to_pylist()
    assert values == ["é" * n for n in (100000, 0, 3000000, 1)]


def test_the_servers_settings_do_not_change_text(bowshot, pg, tmp_path):
    options = "-c DateStyle=German -c extra_float_digits=-10 -c IntervalStyle=sql_standard"
    query = """select daterange('2024-02-01', null) d, point(1 / 3.0, 0) p, 'é' e,
                      row(interval '1 day') i"""
    env = {"PGOPTIONS": options, "PGCLIENTENCODING": "LATIN1"}
    bowshot.copy(pg.url, "t.parquet", "--query", query, env=env)
    assert pq.read_table(tmp_path / "t.parquet").to_pylist()[0] == {
        "d": "[2024-02-01,)",
        "p": "(0.3333333333333333,0)",
        "e": "é",
        "i": '("1 day")',
    }
