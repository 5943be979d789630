import json
import os
import pty
import subprocess

import pyarrow.parquet as pq
import pytest

from tools.dev.environments import ROOT


@pytest.fixture
def people(tmp_path):
    (tmp_path / "p.csv").write_text(
        "id,Full Name,addr_city,addr_zip,secret\n1, Zoë ,Oslo,0042,a\n2,Bo,Rome,77,b\n3,,Oslo,5,c\n"
    )
    return "p.csv"


def test_demo_shows_rows_and_leaves_nothing(bowshot, tmp_path):
    done = bowshot.run("demo", env={"TMPDIR": str(tmp_path)})
    assert "Both sides hold the same 500,000 rows" in done.stderr
    assert len(done.stdout.splitlines()) == 6
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "begin with a command"),
        (["cpy"], "Did you mean copy?"),
        (["copy", "p.csv"], "takes SOURCE TARGET"),
        (["copy", "p.csv", "q.csv", "postgres://u:canary@h/d"], "Put a glob"),
        (["copy", "p.csv", "o.csv", "--selct=canary"], "Did you mean --select?"),
        (["copy", "p.csv", "o.csv", "--where", ""], "--where is empty"),
        (["copy", "p.csv", "o.csv", "--select", "secrt"], 'Did you mean "secret"?'),
        (["copy", "p.csv", "o.csv", "--select=-secrt"], 'Did you mean "secret"?'),
        (["copy", "p.csv", "o.csv", "--select", "id,secret as id"], "both be named"),
        (["copy", "p.csv", "o.csv", "--columns", "id:number"], "is not a type"),
        (["copy", "p.csv", "o.csv", "--memory", "lots"], "a size such as"),
        (["copy", "p.csv", "o.csv", "--table", "t"], "for a database source"),
        (["copy", "p.csv", "o.csv", "--page-checksums"], "does not apply"),
        (["copy", "p.csv", "o.db", "--mode", "backfill"], "--range"),
        (["copy", "-", "o.db"], "--into"),
        (["copy", "oracle://u:canary@h/d", "o.csv"], "no connector for oracle://"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(bowshot, people, tmp_path, arguments, message):
    said = bowshot.run(*arguments, code=2).stderr
    assert message in said
    assert "canary" not in said
    assert [path.name for path in tmp_path.iterdir()] == [people]


@pytest.mark.parametrize("source", ["p.csv", "p.parquet", "p.db"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--select", "addr_*,ID as key", "--limit", "1"], "addr_city,addr_zip,key\nOslo,0042,1\n"),
        (["--select=-addr_*,-Full Name", "--offset", "1", "--limit", "1"], "id,secret\n2,b\n"),
        (["--select", "id", "--where", "addr_city = 'Oslo' and id > 1"], "id\n3\n"),
        (["--select", "id", "--columns", "id:decimal(3,1)", "--limit", "1"], "id\n1.0\n"),
        (
            [
                "--select",
                "Full Name",
                "--column-casing",
                "snake",
                "--metadata",
                "row_num",
                "--transforms",
                "*:trim_space|replace_accents|upper",
                "--limit",
                "2",
            ],
            "full_name,_sling_row_num\nZOE,1\nBO,2\n",
        ),
        (
            ["--select", "secret", "--transforms", "secret:hash_md5", "--where", "secret = 'a'"],
            "secret\n0cc175b9c0f1b6a831c399e269772661\n",
        ),
    ],
)
def test_rows_and_columns_are_picked_alike_from_any_source(
    bowshot, people, source, flags, expected
):
    if source != people:
        bowshot.copy(people, source)
    table = ["--table", "p"] if source == "p.db" else []
    assert bowshot.run("copy", source, "-", *table, *flags).stdout.decode() == expected


def test_plan_writes_nothing_and_agrees_with_the_copy(bowshot, people, tmp_path):
    plan = bowshot.plan(people, "p.db")
    assert "CREATE TABLE" in bowshot.run("plan", people, "p.db").stdout.decode()
    assert not (tmp_path / "p.db").exists()
    assert bowshot.copy(people, "p.db")["plan"]["columns"] == plan["columns"]


def test_json_reports_a_failure_too(bowshot):
    done = bowshot.run("copy", "none.csv", "o.parquet", "--json", code=1)
    assert "none.csv" in json.loads(done.stdout)["error"]


def test_the_source_is_never_the_target(bowshot, people):
    assert "also the source" in bowshot.refused(people, f"./{people}")


def test_a_terminal_gets_a_bar_and_a_log_does_not(bowshot, pg, tmp_path):
    query = "select g, repeat('x', 2000000) s, pg_sleep(0.06)::text from generate_series(1, 8) g"
    arguments = ("copy", pg.url, "o.parquet", "--query", query)
    ours, theirs = pty.openpty()
    with bowshot.start(*arguments, stderr=theirs) as process:
        assert process.wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    assert "B/s\r\x1b[K" in shown
    assert "Copied 8 rows" in shown
    assert "\x1b" not in bowshot.run(*arguments).stderr
    assert pq.read_table(tmp_path / "o.parquet").num_rows == 8


def test_completions_offer_flags_and_choices(bowshot):
    script = bowshot.run("completion", "bash").stdout.decode()

    def offers(*words):
        call = f"COMP_WORDS=(bowshot {' '.join(words)}); COMP_CWORD={len(words)}; _bowshot"
        command = ["bash", "-c", f"{script}\n{call}; echo ${{COMPREPLY[@]}}"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()

    assert offers("ve") == ["verify"]
    assert offers("conns", "di") == ["discover"]
    assert offers("run", "--src-c") == ["--src-conn"]
    assert offers("copy", "--lane", "f") == ["force"]


def test_the_shipped_schema_is_the_commands(bowshot):
    shipped = json.loads((ROOT / "docs/replication.schema.json").read_text())
    assert json.loads(bowshot.run("schema").stdout) == shipped
