"""How files hold their rows, and what becomes of those that are bad or too large."""

import gzip
import json
import resource

import pytest

A, B = '{"a":1,"s":"}],\\"\\\\"}', '{"a":2,"s":"é"}'
ROWS = [json.loads(A), json.loads(B)]
BOM = "\ufeff"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"{BOM}\r\n  {A} \r\n\r\n{BOM}{B}\r\n\r\n",
        f"{A}\r{B}\r",
        f"{A}{B}",
        f"{A},\n{B},\n",
        f"[{A},{B}]",
        f"{BOM}[\n{A},\n{B},\n]\n",
        f"[\n{A}\n,\n{B}\n]",
        f"[{A}]\n[]\n[{B}]\n",
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(row, indent=0) + "\n" for row in ROWS),
        f"{A}\n{json.dumps(ROWS[1], indent=1)}",
    ],
)
def test_every_layout_gives_the_same_rows(read, text):
    assert read(text, name="in.json").to_pylist() == ROWS


def test_lines_may_have_been_joined_without_a_line_break(read):
    assert read(f"{A}\n{B}\n" * 2 + f"{A}{B} {A},\n{B}").to_pylist() == ROWS * 4


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("[1, 2,null]", [1, 2, None]),
        ('"a"\n"b\\n"', ["a", "b\n"]),
        ("[[1],[2,3]]", [[1], [2, 3]]),
        ("[1]\n[2,3]\n", [[1], [2, 3]]),
    ],
)
def test_rows_that_are_not_objects_make_one_column(read, text, values):
    assert read(text).to_pydict() == {"value": values}


def test_rows_inside_an_object(read, refusal):
    def page(rows):
        return (
            f'{{"n": -1, "x": {{"items": [7]}}, "page": {{"items": {rows}, "s": "}}"}}, "z": []}}'
        )

    assert read(page(f"[{A},{B}]"), "--json-rows", "page.items").to_pylist() == ROWS
    pages = "\n".join(map(page, [f"[{A}]", "null", "[]", f"[{B}]"]))
    assert read(pages, "--json-rows", "page.items").to_pylist() == ROWS
    assert ':5: the object that ends here has no array at "page.items"' in refusal(
        pages + '\n{"error": 1}', "--json-rows", "page.items"
    )
    assert read(json.dumps({"data": ROWS}, indent=2)).to_pylist() == [{"data": ROWS}]
    assert "--json-rows data" in read.said


def many_rows(late_inner=False):
    """Enough for several splits. Inner lists can look like the text between two rows."""
    rows = [{"id": n, "text": "x" * 60, "inner": [{"id": n}]} for n in range(60_000)]
    for row in rows[10_000:] if late_inner else []:
        row["inner"] *= 3
    return rows


@pytest.mark.parametrize("layout", ["lines", "array", "misleading", "wrapped", "concatenated"])
def test_large_files_are_cut_between_rows(bowshot, read, layout):
    rows = many_rows(late_inner=layout == "misleading")
    options = ["--threads", 4]
    if layout == "wrapped":
        text = json.dumps({"data": rows, "next": None})
        options += ["--json-rows", "data"]
    elif layout in ("lines", "concatenated"):
        text = ("\n" if layout == "lines" else "").join(map(json.dumps, rows))
    else:
        text = json.dumps(rows)
    assert read(text, *options).to_pylist() == rows
    assert ("starting over" in read.said) == (layout == "misleading")
    assert len(bowshot.plan("in.jsonl", "out.parquet", *options)["splits"]) > 1


def test_a_fault_deep_in_an_array_is_found_by_line(refusal):
    lines = [json.dumps(row) for row in many_rows()]
    lines[50_000] = '{"id": 1, "text": oops}'
    assert "in.jsonl:50002: not JSON: expected a value, found oops" in refusal(
        "[\n" + ",\n".join(lines) + "\n]", "--threads", 4
    )


def test_a_huge_array_is_streamed(bowshot):
    megabyte = gzip.compress(f'{{"s":"{"x" * 1015}"}},'.encode() * 1024)
    parts = [gzip.compress(b"["), *[megabyte] * 400, gzip.compress(b'{"s":""}]')]
    (bowshot.folder / "in.json.gz").write_bytes(b"".join(parts))
    assert bowshot.peak_memory("in.json.gz", "out.parquet", "--threads", 2) < 250e6


BAD_ROWS = {
    b'{"a":1': "expected , or }, found the end of the row",
    b'{"a":{"b":1}': "expected , or }",
    b'{"a":[1}': "expected , or ]",
    b'{"a":"x\\"}': "no closing quote",
    b'{"a":1} x': "expected the end of the row, found x",
    b'{"a":1,}': "expected a key",
    b'{"a":[1,,2]}': "expected a value, found ,2",
    b'{"a" 1}': "expected a colon",
    b"{a:1}": "expected a key",
    b'{"s":"\\u12g4"}': "backslash",
    b'{"a":01}': "found 01",
    b'{"a":1.}': "found 1.",
    b'{"a":+1}': "found +1",
    b'{"a":1e}': "found 1e",
    b'{"a":None}': "found None",
    b'{"s":"\t"}': "control character",
    b'{"s":"\\x"}': "backslash",
    b'{"s":"\xe9"}': "--encoding",
    b'{"s":"\\ud83d"}': "--columns s:json",
    b'{"\\ud83d":1}': "surrogate",
    b'{"a":1,"a":1}': "occurs twice",
    b'{"s":"kept?","l":[1,2],"a":"oops"}': 'column "a": value "oops" does not fit',
    b"[1]": "not an object",
    b"null": "not an object",
    b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}": "limit of 1000",
}


def test_x1_bad_rows_are_named_or_set_aside(bowshot, read, refusal):
    good = b'{"a":1,"s":"x","l":[3]}\n'
    text = good + b"".join(row + b"\n" + good for row in BAD_ROWS)
    said = refusal(text)
    assert "in.jsonl:2: not JSON" in said and "--rejects" in said

    table = read(text, "--rejects", "bad.jsonl", "--columns", "a:integer")
    assert table.to_pylist() == [json.loads(good)] * (len(BAD_ROWS) + 1)
    rejects = [json.loads(line) for line in (bowshot.folder / "bad.jsonl").read_text().splitlines()]
    assert [reject["line"] for reject in rejects] == list(range(2, 2 * len(BAD_ROWS) + 1, 2))
    for reject, reason in zip(rejects, BAD_ROWS.values(), strict=True):
        assert reason in reject["reason"], reject["line"]


def test_a_log_may_have_more_prose_than_rows(read):
    text = f"[INFO] starting\nTraceback:\n{A}\n  File x, line 1\n  raise\n{B}\nBye\n"
    assert read(text, "--rejects", "bad.jsonl").to_pylist() == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[\n{A},\n{B}\n", ":4: not JSON: the file is cut short"),
        (f"[\n{A},\n{B[:-3]}", ":3: not JSON: the value that begins here never ends"),
        (f"[\n{A}\n{B}]", ":3: not JSON: expected , or ]"),
        (f"[{A},,{B}]", ":1: not JSON"),
        ('{\n "a": 1,\n "b": [1 2]\n}', ":3: not JSON"),
        ("<html>\n<body>\n", ":1: not JSON: expected a value, found <html>"),
        ("id,name\n1,x\n", ":1: not JSON: expected a value, found id"),
    ],
)
def test_a_broken_document_is_refused_even_with_rejects(refusal, text, message):
    assert "in.json" + message in refusal(text, "--rejects", "bad.jsonl", name="in.json")


def test_other_encodings(read, refusal):
    assert read(f"{A}\n{B}".encode("utf-16"), "--encoding", "utf-16").to_pylist() == ROWS
    for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
        assert "--encoding" in refusal(f"{A}\n{B}".encode(encoding)), encoding


def test_deep_values_become_json_text(bowshot):
    text = '{"a":' + '[{"b":' * 499 + "[1]" + "}]" * 499 + "}\n"
    (bowshot.folder / "in.jsonl").write_text(text)
    bowshot.copy("in.jsonl", "out.parquet")
    assert bowshot.run("copy", "out.parquet", "-", "--format", "jsonl").stdout.decode() == text


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: '{"a":1}\n{"a":"' + "x" * 70_000_000, [], ":2: the row is longer than"),
        (lambda: "[" * 70_000_000, [], ":1: the row is longer than"),
        (lambda: "".join(f'{{"k{n}":1}}\n' for n in range(200_000)), [], "10000 columns"),
        (
            lambda: json.dumps({"a": [dict.fromkeys(map(str, range(150)), 1)] + [{}] * 200_000}),
            ["--max-row-bytes", "1MB"],
            "--columns a:json",
        ),
    ],
)
def test_limits_are_refused_under_a_memory_cap(bowshot, make, options, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    (bowshot.folder / "in.json").write_text(make())
    assert message in bowshot.refused(
        "in.json", "out.parquet", "--threads", 2, *options, preexec_fn=cap
    )
