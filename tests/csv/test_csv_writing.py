"""What bowshot writes, checked byte for byte or through pyarrow's CSV reader."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest


def written(bowshot, columns, *flags, name="out.csv"):
    pq.write_table(pa.table(columns), bowshot.folder / "in.parquet")
    bowshot.copy("in.parquet", name, *flags)
    return (bowshot.folder / name).read_bytes()


def test_values_are_exact(bowshot):
    moment = dt.datetime(2400, 2, 29, 1, 2, 3, 1)
    columns = {
        "n": [-(2**63), None],
        "f": [0.1, float("-inf")],
        "d": [Decimal("0.000000000007"), Decimal(10**20)],
        "at": [moment, None],
        "utc": [None, moment.replace(tzinfo=dt.UTC)],
        "b": [b"\0\xff", b""],
        "T18": ["a\0b", ""],
        "l, m": [[{"k": 'a"b'}], None],
    }
    assert written(bowshot, columns, "--verify").decode().splitlines() == [
        'n,f,d,at,utc,b,T18,"l, m"',
        "-9223372036854775808,0.1,0.000000000007,2400-02-29 01:02:03.000001,,\\x00ff,a\0b,"
        '"[{""k"":""a\\""b""}]"',
        ',-Infinity,100000000000000000000.000000000000,,2400-02-29 01:02:03.000001+00:00,\\x,"",',
    ]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.csv.zst"])
def test_any_text_survives_the_round_trip(bowshot, name):
    rng = random.Random(5)
    pool = [None, "", "\\."]
    pool += ["".join(rng.choices('abcdé ,;\t"\r\n\\', k=rng.randrange(90))) for _ in range(300)]
    columns = {
        "a": [*rng.choices(pool, k=80_000), None],
        "b;c": [*rng.choices(pool, k=80_000), None],
    }
    written(bowshot, columns, "--threads", 2, "--memory", "16MiB", name=name)

    parse = pa.csv.ParseOptions(delimiter="\t" if "tsv" in name else ",", newlines_in_values=True)
    convert = pa.csv.ConvertOptions(
        null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    assert pa.csv.read_csv(bowshot.folder / name, None, parse, convert).to_pydict() == columns
    bowshot.copy(name, "back.parquet", "--threads", 2)
    assert pq.read_table(bowshot.folder / "back.parquet").to_pydict() == columns


@pytest.mark.parametrize(
    "columns",
    [
        {"one": [None, "a;b", "c;d", "", None]},
        {"7": [1, 2], "8": [3, None]},
        {"a": [1, None], " b": ["x", None]},
        {"sep=;": ["x"]},
    ],
)
def test_own_files_need_no_flags_to_be_read(csv, bowshot, columns):
    assert csv.read(written(bowshot, columns)) == columns


def test_text_in_text_out_alters_nothing(csv, bowshot):
    text = 'v,at,ok,day,n\n1.10,2024-01-02T03:04:05+02:00,TRUE,01/02/2024,9\n1.1,,false,"",10\n'
    bowshot.copy(csv.write(text), "out.csv")
    assert (bowshot.folder / "out.csv").read_text() == text
    bowshot.copy("in.csv", "out.csv", "--where", "n > 9")
    assert (bowshot.folder / "out.csv").read_text() == 'v,at,ok,day,n\n1.1,,false,"",10\n'


def test_options(bowshot):
    columns = {"n": [1.5, None], "s": ["NA", None]}
    flags = ["--out-delimiter", ".", "--out-null", "NA", "--out-no-header", "--verify"]
    assert written(bowshot, columns, *flags) == b'"1.5"."NA"\nNA.NA\n'


def test_a_table_without_rows_has_its_header(bowshot):
    data = written(bowshot, {"a": pa.array([], pa.int8())}, name="out.csv.gz")
    assert pa.input_stream(pa.py_buffer(data), "gzip").read() == b"a\n"


def test_no_text_is_a_formula_in_a_spreadsheet(bowshot):
    texts = ["=1+1", "+49", "-A1", "@x", " =1", "\tx", "-5.5", "a;=b"]
    text = written(bowshot, {"=h": texts, "n": [-1] * len(texts)}, "--spreadsheet").decode()
    cells = ["'=1+1", "'+49", "'-A1", "'@x", "' =1", "'\tx", "-5.5", "a;=b"]
    assert text == "\ufeff'=h,n\r\n" + "".join(f'"{cell}",-1\r\n' for cell in cells)
