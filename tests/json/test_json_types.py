"""The types that JSON values get, and the options that change them."""

import json
import math
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

JSON = pa.json_()
# So many rows of {"v":1} reach beyond the sample.
BEYOND_SAMPLE = 80_000

# The tokens of one key, row by row; the type; and the values.
COLUMNS = {
    "integers": (["1", "null", "-9223372036854775808"], pa.int64(), [1, None, -(2**63)]),
    "beyond int64": (["1", str(2**64)], pa.decimal128(38, 0), [1, 2**64]),
    "beyond 38 digits": (["9" * 50], pa.decimal256(76, 0), [10**50 - 1]),
    "beyond 76 digits": (["9" * 80, "1.5"], JSON, ["9" * 80, "1.5"]),
    "decimals": (["1", "0.10"], pa.decimal128(18, 2), [1, Decimal("0.1")]),
    "long decimal": (["0." + "142857" * 4], pa.decimal128(38, 24), [Decimal("0." + "142857" * 4)]),
    "exponents": (["1E5", "2.5e-300"], pa.float64(), [1e5, 2.5e-300]),
    "beyond double": (["1e999"], JSON, ["1e999"]),
    "infinities": (["Infinity", '"-Infinity"', "1"], pa.float64(), [math.inf, -math.inf, 1]),
    "only infinity": (["Infinity"], pa.float64(), [math.inf]),
    "words": (['"NaN"', '"Infinity"'], pa.string(), ["NaN", "Infinity"]),
    "booleans": (["true", "false"], pa.bool_(), [True, False]),
    "only null": (["null"], pa.null(), [None]),
    "empty string": (['""', "null", '"null"'], pa.string(), ["", None, "null"]),
    "F1 digits in strings": (['"0042"', '"17"'], pa.string(), ["0042", "17"]),
    "T18 NUL": ([r'"a\u0000b"'], pa.string(), ["a\0b"]),
    "escapes": ([r'"\"\\\/\n\u00e9\ud83d\ude00é"'], pa.string(), ['"\\/\né😀é']),
    "dates": (['"2024-02-29"'], pa.date32(), [date(2024, 2, 29)]),
    "no date": (['"2024-02-29"', '"2023-02-29"'], pa.string(), ["2024-02-29", "2023-02-29"]),
    "date or empty": (['"2024-02-29"', '""'], pa.string(), ["2024-02-29", ""]),
    "instants": (
        ['"2024-01-02T03:04:05.5+01:00"'],
        pa.timestamp("us", "UTC"),
        [datetime(2024, 1, 2, 2, 4, 5, 500000, UTC)],
    ),
    "zoned or not": (
        ['"2024-01-02T03:04:05Z"', '"2024-01-02T03:04:05"'],
        pa.string(),
        ["2024-01-02T03:04:05Z", "2024-01-02T03:04:05"],
    ),
    "lists": (["[1, null]", "[]", "null"], pa.list_(pa.int64()), [[1, None], [], None]),
    "empty lists": (["[]"], pa.list_(pa.null()), [[]]),
    "structs": (
        ['{"b":[{"c":true}]}', '{"a":1,"b":[]}', "{}"],
        pa.struct({"b": pa.list_(pa.struct({"c": pa.bool_()})), "a": pa.int64()}),
        [{"b": [{"c": True}], "a": None}, {"b": [], "a": 1}, {"b": None, "a": None}],
    ),
    "empty objects": (["{ }"], JSON, ["{}"]),
    "number or string": (["1.0", '"1.0"', "null"], JSON, ["1.0", '"1.0"', None]),
    "boolean or number": (["true", "1"], JSON, ["true", "1"]),
    "object or list": (
        [r'{ "a" : [NaN, "\ud83d"], "a": null }', "[ ]"],
        JSON,
        [r'{"a":["NaN","\ud83d"],"a":null}', "[]"],
    ),
    "conflict inside": (['[1,"a"]'], pa.list_(JSON), [["1", '"a"']]),
}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_each_column_gets_the_type_that_holds_its_values(read):
    def row(number):
        has = {name: case[0][number] for name, case in COLUMNS.items() if number < len(case[0])}
        return "{" + ",".join(f'"{name}": {token}' for name, token in has.items()) + "}\n"

    table = read("".join(map(row, range(3))))
    for name, (_, kind, values) in COLUMNS.items():
        assert table[name].type == kind, name
        assert table[name].to_pylist() == values + [None] * (3 - len(values)), name
    assert '"number or string" is read as JSON text' in read.said


@pytest.mark.parametrize(
    ("usual", "late", "kind", "value"),
    [
        ("1", "2.75", pa.decimal128(18, 2), Decimal("2.75")),
        ("1", str(2**63), pa.decimal128(38, 0), 2**63),
        ("1", '"009"', JSON, '"009"'),
        ('"a"', "1", JSON, "1"),
        ("true", '"true"', JSON, '"true"'),
        ("null", "[1]", pa.list_(pa.int64()), [1]),
        ("[]", '["a"]', pa.list_(pa.string()), ["a"]),
        ('"2024-01-02"', '"soon"', pa.string(), "soon"),
        ('{"a":1}', '{"b":2}', pa.struct({"a": pa.int64(), "b": pa.int64()}), {"a": None, "b": 2}),
    ],
)
def test_f2_a_late_value_widens_its_column(read, usual, late, kind, value):
    table = read(f'{{"v":{usual}}}\n' * BEYOND_SAMPLE + f'{{"v":{late}}}')
    assert "starting over" in read.said
    assert (table.num_rows, table["v"].type) == (BEYOND_SAMPLE + 1, kind)
    assert table["v"][-1].as_py() == value


@pytest.mark.parametrize(
    ("options", "rows", "last"),
    [
        ([], BEYOND_SAMPLE + 1, {"v": 2, "late": "x"}),
        (["--select", "late"], BEYOND_SAMPLE + 1, {"late": "x"}),
        (["--select", "v"], BEYOND_SAMPLE + 1, {"v": 2}),
        (["--where", "late = 'x'"], 1, {"v": 2, "late": "x"}),
    ],
)
def test_a_late_key_is_not_lost(read, options, rows, last):
    table = read('{"v":1}\n' * BEYOND_SAMPLE + '{"late":"x","v":2}\n', *options)
    assert (table.num_rows, table.slice(rows - 1).to_pylist()) == (rows, [last])


def test_a_late_key_reaches_a_pipe(bowshot):
    text = '{"v":1}\n' * BEYOND_SAMPLE + '{"late":true}\n'
    formats = ["--source-format", "jsonl", "--format", "jsonl"]
    rows = bowshot.run("copy", "-", "-", *formats, stdin=text.encode()).stdout.splitlines()
    assert (rows[0], rows[-1]) == (b'{"v":1,"late":null}', b'{"v":null,"late":true}')


@pytest.mark.parametrize("count", [300, 30_000])
def test_objects_whose_keys_are_data_stay_json(read, count):
    rows = [{"user": {"id": n, "seen": {f"k{n}": {"at": n}}}} for n in range(count)]
    users = read(lines(rows))["user"]
    assert users.type == pa.struct({"id": pa.int64(), "seen": JSON})
    assert [json.loads(user["seen"]) for user in users.to_pylist()] == [
        row["user"]["seen"] for row in rows
    ]


def test_a_wide_object_is_a_struct(read):
    row = {"v": {f"k{n}": n for n in range(500)}}
    assert read(lines([row, row])).to_pylist() == [row, row]


def test_declared_types_replace_the_guess(read):
    text = '{"a":1.50,"b":"12","c":{"x":1},"d":"2024-01-02"}\n{"a":{"k":"v"},"c":{"y":"z"}}'
    table = read(text, "--columns", "a:text,b:smallint,c:json,d:text")
    assert table.schema.types == [pa.string(), pa.int16(), JSON, pa.string()]
    assert table.to_pydict() == {
        "a": ["1.50", '{"k":"v"}'],
        "b": [12, None],
        "c": ['{"x":1}', '{"y":"z"}'],
        "d": ["2024-01-02", None],
    }


@pytest.mark.parametrize(
    ("options", "first"),
    [
        (["--flatten"], {"a__b__c": 1, "a__d": [{"e": 2}]}),
        (["--flatten-depth", 1], {"a__b": {"c": 1}, "a__d": [{"e": 2}]}),
        (["--flatten", "--columns", "a__b:json", "--select", "a__b"], {"a__b": '{"c":1}'}),
    ],
)
def test_flatten(read, options, first):
    table = read('{"a":{"b":{"c":1},"d":[{"e":2}]}}\n{"a":null}', *options)
    assert table.to_pylist() == [first, dict.fromkeys(first)]


def test_flatten_refuses_a_clash_of_names(refusal):
    assert 'two columns "a__b"' in refusal('{"a":{"b":1},"a__b":2}', "--flatten")


def test_json_column_holds_each_row_whole(read):
    table = read('[{"a": 1.0, "b": null}, 2]', "--json-column", "data")
    assert table.schema == pa.schema({"data": JSON})
    assert table["data"].to_pylist() == ['{"a":1.0,"b":null}', "2"]
    assert read("", "--json-column", "data").schema == table.schema


def test_duplicate_keys(read, refusal):
    text = '{"a":0}\n{"a":{"x":[1]},"b":{"c":1,"c":2},"\\u0061":3}'
    said = refusal(text.replace('{"x":[1]}', "1"))
    assert 'in.jsonl:2: the key "a" occurs twice' in said and "--duplicate-keys" in said
    assert read(text, "--duplicate-keys", "last").to_pylist()[1] == {"a": 3, "b": {"c": 2}}
    assert read(text, "--duplicate-keys", "first").to_pylist()[1] == {
        "a": '{"x":[1]}',
        "b": {"c": 1},
    }


def random_value(rng, place, depth):
    """Each place mostly has one kind of value, so that most get a type."""
    kinds = 6 if depth < 3 else 4
    kind = rng.randrange(kinds) if rng.random() < 0.0005 else random.Random(place).randrange(kinds)
    if rng.random() < 0.1:
        return None
    if kind == 4:
        return [random_value(rng, place + "[]", depth + 1) for _ in range(rng.randrange(4))]
    if kind == 5:
        return random_object(rng, place, depth + 1)
    text = "".join(rng.choices('ab"\\\n\0é😀{}[],: ', k=rng.randrange(40)))
    return [rng.random() < 0.5, rng.getrandbits(70) - 2**69, rng.gauss(0, 1e3), text][kind]


def random_object(rng, place, depth=0):
    keys = rng.sample(["", "a", "bb", 'q"', "key", "é" * 3, "a longer key", "x" * 20], 5)
    return {key: random_value(rng, f"{place}.{key}", depth) for key in keys}


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [without_nulls(inner) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(4))
def test_random_rows_survive_parquet(bowshot, seed):
    rng = random.Random(seed)
    rows = [random_object(rng, str(seed)) for _ in range(2000)]
    text = json.dumps(rows, indent=seed or None, ensure_ascii=seed % 2)
    (bowshot.folder / "in.json").write_text(text)
    bowshot.copy("in.json", "middle.parquet")
    bowshot.copy("middle.parquet", "out.json")
    written = json.loads((bowshot.folder / "out.json").read_text(), parse_float=Decimal)
    assert without_nulls(written) == without_nulls(json.loads(text, parse_float=Decimal))
