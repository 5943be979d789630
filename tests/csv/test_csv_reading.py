"""Files as people have them. What was read is checked through pyarrow."""

import datetime as dt
import gzip
import json
import resource
from decimal import Decimal

import pyarrow as pa
import pytest

CLEAN = 'id,name,amount,day\n1,Ann,1234.50,2024-01-31\n2,"Bö, jr",-0.25,2023-12-01\n'
TABLE = {
    "id": [1, 2],
    "name": ["Ann", "Bö, jr"],
    "amount": [Decimal("1234.50"), Decimal("-0.25")],
    "day": [dt.date(2024, 1, 31), dt.date(2023, 12, 1)],
}


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f'"Bö{delimiter} jr"', "Bö, jr")


def spelled(text, **pairs):
    for plain, other in zip(("1234.50", "-0.25"), pairs.get("amount", ()), strict=False):
        text = text.replace(plain, other)
    for plain, other in zip(("2024-01-31", "2023-12-01"), pairs.get("day", ()), strict=False):
        text = text.replace(plain, other)
    return text


FORMS = {
    "clean": CLEAN,
    "F3 byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "pipes": delimited("|"),
    "sep line": "sep=:\n" + delimited(":"),
    "spaces after delimiters": CLEAN.replace(",", ", ").replace(",  jr", ", jr"),
    "padded values": spelled(CLEAN, amount=(" 1234.50 ", "-0.25 ")).replace("id,", "id ,"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": CLEAN.replace("\n", ",\n").replace("day,", "day"),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN + ",,,\n",
    "title with a comma over semicolons": "Sales, by day\n" + delimited(";"),
    "comments": "# Exported: 2024-02-01\n# Rows: 2\n" + CLEAN,
    "groups above the names": "Who,,What,\n" + CLEAN,
    "a spreadsheet's empty rows and columns": (CLEAN + ",,,\n,,,\n").replace("\n", ",,\r\n"),
    "empty rows under a sep line": "sep=,\n" + CLEAN + ",,,\n",
    "decimal commas": spelled(delimited(";"), amount=("1234,50", "-0,25")),
    "thousands points": spelled(delimited(";"), amount=("1.234,50", "0,25-")),
    "thousands spaces": spelled(delimited(";"), amount=("1\u00a0234,50", "\u22120,25")),
    "thousands commas": spelled(CLEAN, amount=('"1,234.50"', "(0.25)")),
    "day first": spelled(CLEAN, day=("31/01/2024", "01/12/2023")),
    "month first": spelled(CLEAN, day=("1/31/2024", "12/1/2023")),
    "dates with points": spelled(CLEAN, day=("31.01.2024", "1.12.2023")),
    "year first": spelled(CLEAN, day=("2024/01/31", "2023/12/01")),
    "month names": spelled(CLEAN, day=("31-JAN-2024", '"December 1, 2023"')),
}


@pytest.mark.parametrize("form", FORMS)
def test_varied_forms_give_the_clean_table(csv, form):
    assert csv.read(FORMS[form]) == TABLE


@pytest.mark.parametrize("top", ["", "\ufeff", "# Exported: 2024-02-01\r\n"])
def test_an_export_with_crlf_keeps_its_rows_of_nulls(csv, top):
    table = csv.read(top + "a,b\r\n1,x\r\n,\r\n2,y\r\n,\r\n")
    assert table == {"a": [1, None, 2, None], "b": ["x", None, "y", None]}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        pytest.param("code\n0042\n1700", [], {"code": ["0042", "1700"]}, id="F1"),
        pytest.param("\ufeff5\n6", ["--no-header"], {"col_001": [5, 6]}, id="F3"),
        pytest.param('a\n"6\\" nail"', ["--escape", "\\"], {"a": ['6" nail']}, id="F4 escape"),
        pytest.param('a\n"6"" nail"\n"x\ny"', [], {"a": ['6" nail', "x\ny"]}, id="F4 doubled"),
        pytest.param("s\na\0b\n", [], {"s": ["a\0b"]}, id="T18"),
        ('a,b\n1,\n2,""\n', [], {"a": [1, 2], "b": [None, ""]}),
        ("a\n1\n\n3\n", [], {"a": [1, None, 3]}),
        ("a,b\n1,x\n,\n", [], {"a": [1, None], "b": ["x", None]}),
        ("a,b\n1,x\n,\n", ["--empty-rows", "skip"], {"a": [1], "b": ["x"]}),
        ('"a","b"\n"1",""\n"","x"\n', [], {"a": [1, None], "b": ["", "x"]}),
        (
            'a,b\nNA,"NA"\n,\n1,NA\n',
            ["--null", "NA"],
            {"a": [None, None, 1], "b": ["NA", "", None]},
        ),
        ("n\n1\n" + "9" * 30, [], {"n": [1, int("9" * 30)]}),
        ("a,,a,a_2\n1,2,3,4\n", [], {"a": [1], "col_002": [2], "a_3": [3], "a_2": [4]}),
        (
            "Id,First Name,Ünï-code,2nd,Id\n1,2,3,4,5\n",
            ["--clean-header"],
            {"id": [1], "first_name": [2], "uni_code": [3], "_2nd": [4], "id1": [5]},
        ),
        ("land,2020,2021\nx,1,2\n", [], {"land": ["x"], "2020": [1], "2021": [2]}),
        ("7,8\n1,2\n", ["--header"], {"7": [1], "8": [2]}),
        ('one "\ntwo\na\nx\n', ["--skip-lines", "2"], {"a": ["x"]}),
        ("a,b\n1\n2,3\n", ["--pad-rows"], {"a": [1, 2], "b": [None, 3]}),
        ("tags\nx|y\nz|w\n", [], {"tags": ["x|y", "z|w"]}),
        ('ids,n\n"1,2",1\n"101,102",2\n', [], {"ids": ["1,2", "101,102"], "n": [1, 2]}),
        ('a\tb\n"Weird" Al\t1\n', [], {"a": ['"Weird" Al'], "b": [1]}),
        ("a;b\n1.234;0,5\n", [], {"a": [1234], "b": [Decimal("0.5")]}),
        ("a;b\n192.168.100.200;0,5\n", [], {"a": ["192.168.100.200"], "b": [Decimal("0.5")]}),
        ("a;b\n1.168.100.256;0,5\n", [], {"a": [1168100256], "b": [Decimal("0.5")]}),
        ("a;b\n1,234;x\n", ["--decimal-mark", "point"], {"a": [1234], "b": ["x"]}),
        ("d\n1/2/24 12:05 AM\n", ["--date-order", "mdy"], {"d": [dt.datetime(2024, 1, 2, 0, 5)]}),
        (
            "a,b\n01/02/2024,13/02/2024\n",
            [],
            {"a": [dt.date(2024, 2, 1)], "b": [dt.date(2024, 2, 13)]},
        ),
        ("d\n20240131\n", ["--columns", "d:date"], {"d": [dt.date(2024, 1, 31)]}),
        ("a,b\n007,01/02/2024\n", ["--select", "a", "--columns", "a:int"], {"a": [7]}),
        ("a\nBö €\n".encode("cp1252"), ["--encoding", "windows-1252"], {"a": ["Bö €"]}),
        (
            ("a\n" + "😀\n" * 30000).encode("utf-16"),
            ["--encoding", "utf-16"],
            {"a": ["😀"] * 30000},
        ),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str | bytes) else "",
)
def test_values(csv, text, flags, expected):
    assert csv.read(text, *flags) == expected


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        pytest.param("n\n1\noops", ["--columns", "n:int"], ["in.csv:3", "oops"], id="X1"),
        ('a,b\r\n"x\r\ny",1\r\n1,2,3\r\n', [], ["in.csv:4", "3 fields", "--rejects"]),
        ("a,b\r1,2\r3\r", [], ["in.csv:3", "--pad-rows"]),
        ('a\n"6\\" nail"\n', [], ["in.csv:2", "--escape"]),
        ('a\nx\n"y\nz\n', ["--rejects", "bad"], ["in.csv:3", "never closed"]),
        (b"a\nx\nB\xf6\n", [], ["in.csv:3", "--encoding"]),
        ("a\n1\n".encode("utf-16"), [], ["in.csv:1", "--encoding"]),
        (b"a\n\x81\n", ["--encoding", "windows-1252"], ["in.csv", "--encoding"]),
        ("d\n01/01/2024\n01/02/2024\n", [], ["in.csv:3", "01/02/2024", "--date-order"]),
        ("a;b\n1,234;x\n", [], ["in.csv:2", "1,234", "--decimal-mark"]),
        ("a;b\n999;x\n1.234;y\n", [], ["in.csv:3", "1.234", "--decimal-mark"]),
        ("", [], ["column"]),
        ("7,x\n8,y\n", [], ["in.csv:1", "--no-header"]),
        ("a\n" + "x" * 200, ["--max-row-bytes", "100"], ["in.csv:2", "--max-row-bytes"]),
        ("a\n1\n" + "," * 40000, [], ["in.csv:3", "32768"]),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str | bytes) else "",
)
def test_refusals_name_the_line_and_the_way_out(csv, bowshot, text, flags, said):
    message = bowshot.refused(csv.write(text), "out.parquet", *flags)
    assert [part for part in said if part not in message] == [], message
    assert [path.name for path in bowshot.folder.iterdir()] == ["in.csv"]


def test_a_value_that_makes_its_column_text_is_named(csv, bowshot):
    said = bowshot.run("copy", csv.write("n\n1\n2\nn/a\n"), "out.parquet").stderr
    assert "n/a" in said and "--null" in said


def test_csv_spectrum(csv, shared_data):
    files = sorted((shared_data / "csv-spectrum/csvs").iterdir())
    assert len(files) > 10
    for file in files:
        rows = json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_bytes())
        read = csv.read(file.read_bytes())
        assert {name: [str(value) for value in read[name]] for name in read} == {
            name: [row[name] for row in rows] for name in rows[0]
        }, file


@pytest.mark.parametrize(
    ("usual", "late", "first", "last"),
    [
        pytest.param("1", "2.75", Decimal(1), Decimal("2.75"), id="F2 decimal"),
        pytest.param("1", "2.75\n009", "1", "009", id="F2 code"),
        ("", "5", None, 5),
        ("01/02/2024", "13/02/2024", dt.date(2024, 2, 1), dt.date(2024, 2, 13)),
        ("01/01/2024", "02/13/2024", dt.date(2024, 1, 1), dt.date(2024, 2, 13)),
    ],
)
def test_late_values_widen_the_guess(csv, usual, late, first, last):
    values = csv.read("n\n" + f"{usual}\n" * 700_000 + late)["n"]
    assert (values[0], values[-1], len(values)) == (first, last, 700_001 + late.count("\n"))


def test_quoted_text_that_looks_like_rows_is_never_cut(csv, bowshot):
    inner = "7,inner\n" * 60_000
    rows = "".join(f'{n},"{inner}"\n' for n in range(13))
    assert csv.read("n,text\n" + rows, "--threads", 3) == {
        "n": list(range(13)),
        "text": [inner] * 13,
    }
    assert len(bowshot.plan("in.csv", "other.parquet", "--threads", 3)["splits"]) > 1


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
def test_rejects_are_counted_once_and_published_with_the_data(csv, bowshot, name):
    lines = [b"id,n,note"] + [b'%d,1,"two\nlines"' % n for n in range(300_000)]
    bad = {5: b"short", 150_000: b"oops,1,x", 290_000: b"1,1,\xff"}
    for at, line in bad.items():
        lines[at] = line
    lines.append(b"1,2.5,restarts the run")
    text = b"\n".join(lines)
    source = csv.write(gzip.compress(text, 1) if name.endswith("gz") else text, name)
    flags = ["--rejects", "bad.jsonl", "--threads", 2, "--columns"]

    bowshot.refused(source, "out.parquet", *flags, "id:int", "--where", "nothing = 1", code=2)
    assert not (bowshot.folder / "bad.jsonl").exists()
    report = bowshot.copy(source, "out.parquet", *flags, "id:int")

    assert (report["rows"], report["counts"]["rows rejected"]) == (299_998, 3)
    records = map(json.loads, (bowshot.folder / "bad.jsonl").read_text().splitlines())
    assert sorted((r["line"], r.get("row") or r["row_hex"]) for r in records) == [
        (10, "short"),
        (299_999, "oops,1,x"),
        (579_998, b"1,1,\xff".hex()),
    ]
    assert {path.name for path in bowshot.folder.iterdir()} == {name, "bad.jsonl", "out.parquet"}


def test_compressed_files_may_have_many_parts_but_not_half_of_one(csv, bowshot):
    for suffix, codec in (("gz", "gzip"), ("zst", "zstd")):
        parts = b"".join(pa.compress(part, codec, asbytes=True) for part in (b"n\n1\n", b"2\n"))
        assert csv.read(parts, name=f"in.csv.{suffix}") == {"n": [1, 2]}
        cut = csv.write(parts[:-3], f"cut.csv.{suffix}")
        assert cut in bowshot.refused(cut, "other.parquet")


def test_an_endless_row_is_refused_within_bounded_memory(csv, bowshot):
    member = gzip.compress(b"x" * (16 << 20), 1)
    source = csv.write(gzip.compress(b'a\n"') + member * 256, "in.csv.gz")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    assert "--max-row-bytes" in bowshot.refused(source, "out.parquet", preexec_fn=cap)
