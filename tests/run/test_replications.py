"""What `run` does beyond the replications that Sling itself can be asked about."""

import json
import os
import signal
import threading
import time

import pyarrow.parquet as pq
import pytest

HEAD = "source: SRC\ntarget: DST\n"


class Project:
    def __init__(self, bowshot, source, target):
        self.bowshot, self.source, self.target = bowshot, source, target
        self.folder = bowshot.folder
        bowshot.env |= {"SRC": source.url, "DST": target.url}
        source.execute(
            "create table a (id integer, v integer); insert into a values (1, 10), (2, 20);"
            "create table b (id integer, s text); insert into b values (1, 'x')"
        )

    def write(self, text, head=HEAD):
        (self.folder / "r.yaml").write_text(head + text)

    def run(self, text, *flags, head=HEAD, **options):
        self.write(text, head)
        return self.bowshot.run("run", "r.yaml", *flags, **options)

    def report(self, text, *flags, **options):
        return json.loads(self.run(text, "--json", *flags, **options).stdout)


@pytest.fixture
def project(bowshot, open_database):
    return Project(bowshot, open_database("sqlite"), open_database("sqlite"))


@pytest.fixture
def on_postgres(bowshot, pg, pg2):
    return Project(bowshot, pg, pg2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "primary_keys: id",
            'r.yaml:7: there is no key "primary_keys" here. Did you mean primary_key?',
        ),
        ("source_options: {delimter: x}", "Did you mean delimiter?"),
        ("source_options: {sheet: one}", "r.yaml:7: sheet is not supported"),
        ("target_options: {compression: rar}", "r.yaml:7: compression takes one of"),
        ("mode: change-capture", "r.yaml:7: mode is one of"),
        ("mode: incremental", "r.yaml:5: --mode incremental needs"),
        ("object: again", 'r.yaml:7: "object" is given twice'),
        ("columns: {id: integer not_null}", "r.yaml:7: modifiers and constraints"),
        ("transforms: [hash_md4]", "Did you mean hash_md5?"),
        ("transforms: [{id: record.a + 1}]", "expressions are not supported"),
        ("hooks: {post: [{type: http, url: x}]}", "r.yaml:7: the types of hook"),
        ("hooks: {post: [{check: 1 +}]}", "r.yaml:7: expected a value"),
        ("hooks: {post: [{query: x, connection: DSR}]}", "Did you mean DST?"),
        ("select: [id", "not valid YAML"),
    ],
)
def test_a_wrong_key_stops_everything_before_it_begins(project, line, message):
    text = f"streams:\n  a: {{object: a}}\n  b:\n    object: b\n    {line}\n"
    assert message in project.run(text, code=2).stderr
    assert project.target.tables() == []


def test_unknown_variables_are_refused_and_idle_keys_reported(project):
    assert (
        "{stream_tabel}" in project.run("streams: {a: {object: '{stream_tabel}'}}", code=2).stderr
    )
    said = project.run("env: {SLING_THREDS: 2}\nstreams: {a: {object: a}}", code=2).stderr
    assert "Did you mean SLING_THREADS?" in said
    said = project.run("streams: {a: {object: a, target_options: {batch_limit: 5, delimiter: x}}}")
    assert "batch_limit has no effect" in said.stderr
    assert "--out-delimiter does not apply" in said.stderr


def test_one_failure_does_not_stop_the_others(project):
    text = "defaults: {object: '{stream_table}'}\nstreams: {a: , missing: , b: }"
    report = project.report(text, code=1)
    assert [(s["name"], s["status"], s["rows"]) for s in report["streams"]] == [
        ("a", "success", 2),
        ("missing", "error", 0),
        ("b", "success", 1),
    ]
    assert project.target.tables() == ["a", "b"]
    assert "2 succeeded, 1 failed" in project.run(text, code=1).stderr


def test_streams_are_chosen_by_name_glob_id_and_tag(project):
    text = "defaults: {object: '{stream_table}'}\nstreams: {main.a: {id: one, tags: [t]}, main.b: }"
    for choice, names in (("one", "a"), ("*.b", "b"), ("-tag:t", "b"), ("tag:t,main.b", "ab")):
        report = project.report(text, f"--streams={choice}")
        assert "".join(stream["object"] for stream in report["streams"]) == names
    assert "no stream matches" in project.run(text, "--streams", "c", code=2).stderr


def test_select_columns_and_transforms_that_only_newer_slings_have(project):
    project.run(
        """
defaults: {object: '{stream_table}', columns: {v: string}}
streams:
  a: {select: ['id as Key_Id', 'v*'], primary_key: id, target_options: {column_casing: camel}}
  b: {transforms: [{s: 'upper(trim_space(value))'}]}
"""
    )
    assert list(project.target.types("a")) == ["keyId", "v"]
    assert project.target.rows("select * from a") == [(1, "10"), (2, "20")]
    assert project.target.rows("select * from b") == [(1, "X")]


def test_hooks_pass_values_on_and_can_skip_or_fail(project):
    said = project.run(
        """
hooks:
  start: [{type: query, connection: SRC, query: select max(v) as Top from a, into: found}]
  end:
    - {check: execution.status.error == 1 && execution.total_rows == 2}
    - {message: 'skipped {execution.status.skipped}'}
streams:
  a:
    object: a
    where: v = {store.found[0].top}
    hooks:
      post:
        - {id: n, connection: '{target.name}', query: 'select count(*) n from {object.full_name}'}
        - {check: 'state.n.result[0].n == run.total_rows && length(state.n.result) == 1'}
        - {check: run.total_rows > least, vars: {least: 5}, on_failure: warn, failure_message: few}
        - {if: 'run.status != "success"', command: touch never}
  b: {object: b, hooks: {post: [{command: 'echo oops >&2; exit 3'}]}}
  c: {object: c, sql: select 1, hooks: {pre: [{check: 'false', on_failure: skip}]}}
""",
        code=1,
    ).stderr
    assert project.target.rows("select * from a") == [(2, 20)]
    assert project.target.tables() == ["a", "b"]
    assert "r.yaml:17: few" in said
    assert "the rows arrived, but: hook at r.yaml:19: the command exited with 3: oops" in said
    assert "skipped 1" in said
    assert not (project.folder / "never").exists()


AWKWARD = """it's "$(touch made)" `touch made`; touch made \\ * --"""


@pytest.mark.parametrize(
    "command",
    [
        "printf %s {store.r[0].s} > out",
        'printf %s "{store.r[0].s}" > out',
        "printf %s '{store.r[0].s}' > out",
        'printf %s "$(printf %s {store.r[0].s})" > out',
        ["bash", "-c", "printf %s {store.r[0].s} > out"],
        ["sh", "-c", 'printf %s "$0" > out', "{store.r[0].s}"],
    ],
)
def test_data_reaches_commands_and_sql_as_text(project, command):
    project.source.rows("update b set s = ?", [AWKWARD])
    hooks = [
        {"connection": "SRC", "query": "select s from b", "into": "r"},
        {"command": command},
        {
            "connection": "DST",
            "query": "create table t as select '{store.r[0].s}', {store.r[0].s} b",
        },
    ]
    project.run(f"hooks: {json.dumps({'start': hooks})}\nstreams: {{a: {{object: a}}}}")
    assert (project.folder / "out").read_text() == AWKWARD
    assert project.target.rows("select * from t") == [(AWKWARD, AWKWARD)]
    assert not (project.folder / "made").exists()


@pytest.mark.parametrize(
    "command",
    ["eval echo {store.r[0].s}", "echo $(({store.r[0].s}))", ["env", "sh", "-c", "{store.r[0].s}"]],
)
def test_data_that_would_be_evaluated_is_refused(project, command):
    project.source.rows("update b set s = ?", [AWKWARD])
    hooks = [{"connection": "SRC", "query": "select s from b", "into": "r"}, {"command": command}]
    text = f"hooks: {json.dumps({'start': hooks})}\nstreams: {{a: {{object: a}}}}"
    assert "as code" in project.run(text, code=1).stderr
    assert not (project.folder / "made").exists()


def test_a_tables_full_name_reaches_commands_and_sql_as_text(project):
    name = "it's $(touch made)"
    project.source.execute(f'create table "{name}" (n integer)')
    hooks = [
        {"command": "printf %s {stream.full_name} > out"},
        {"command": "cat > plain <<END\n{object.full_name}\nEND"},
        {"connection": "SRC", "query": "insert into {stream.full_name} values (1)"},
        {"connection": "DST", "query": "create table log as select '{stream.full_name}'"},
    ]
    project.run(
        json.dumps({"it*": {"object": "t", "hooks": {"pre": hooks}}}), head=HEAD + "streams: "
    )
    assert not (project.folder / "made").exists()
    assert (project.folder / "out").read_text() == f'"main"."{name}"'
    assert (project.folder / "plain").read_text() == '"t"\n'
    assert project.target.rows("select * from log") == [(f'"main"."{name}"',)]
    assert project.target.rows("select * from t") == [(1,)]


def test_a_variable_without_a_value_does_not_empty_the_target(project):
    project.run("""streams: {b: {object: b, where: "s <> '{x,y}'"}}""")
    said = project.run("""streams: {b: {object: b, where: "s = '{env.TENANT}'"}}""", code=1).stderr
    assert "there is no variable {env.TENANT}" in said
    text = """env: {T: $TENANT}\nstreams: {b: {object: b, where: "s = '{T}'"}}"""
    assert "not set" in project.run(text, code=2).stderr
    assert project.target.rows("select * from b") == [(1, "x")]


@pytest.mark.parametrize(
    "streams",
    ["{größe: , grüße: }", "{'gr*': {mode: append}}", "{a: , other.a: {sql: select 1}}"],
)
def test_streams_that_would_meet_in_one_object_are_refused(project, streams):
    project.source.execute("create table größe (n integer); create table grüße (n integer)")
    text = "defaults: {object: '{stream_table}'}\nstreams: " + streams
    assert "would both go to" in project.run(text, code=2).stderr
    assert project.target.tables() == []


def test_only_shared_transforms_may_lack_their_column(project):
    text = "defaults: {columns: {v: text}}\nstreams: {b: {object: b, transforms: {z: [hash_md5]}}}"
    project.run(text, code=1)
    assert project.target.tables() == []
    project.run("streams: {'?': {object: '{stream_table}', transforms: {s: [upper]}}}")
    assert project.target.rows("select * from b") == [(1, "X")]


def test_a_shared_transform_reaches_a_key_beyond_the_sample(project):
    (project.folder / "in.jsonl").write_text(
        f'{{"s":"{"x" * 1000}"}}\n' * 10_000 + '{"late":"a"}\n'
    )
    text = """
defaults: {transforms: {late: [upper], never: [upper]}, source_options: {flatten: true}}
streams: {in.jsonl: {object: out.parquet}}"""
    project.run(text, head="source: LOCAL\ntarget: LOCAL")
    assert pq.read_table(project.folder / "out.parquet")["late"].drop_null().to_pylist() == ["A"]


@pytest.mark.parametrize(
    "streams",
    [
        "{'URL': {object: t}}",
        "{'URL': }",
        "{'URL': , 'URL': }",
        "{'{env.PLACE}': {object: t}}",
        "{a: {object: 'URL'}}",
        "{a: {object: t, password:canary}}",
        "{a: {object: t, hooks: {pre: [{query: select 1, connection: 'URL'}]}}}",
    ],
)
def test_x3_no_secret_in_a_replication_is_shown(project, streams):
    url = "oracle://user:canary@127.0.0.1:1/db?token=canary"
    text = "streams: " + streams.replace("URL", url)
    done = project.run(text, "-v", "--json", code=2, env={"PLACE": url})
    assert "canary" not in done.stderr + done.stdout.decode()


def test_one_files_env_does_not_reach_the_next(project):
    (project.folder / "all").mkdir()
    for n, env in ((1, "env: {MINE: x}\n"), (2, "")):
        hooks = f"hooks: {{start: [{{command: 'printf %s $MINE > {n}'}}]}}\n"
        (project.folder / f"all/{n}.yaml").write_text(
            HEAD + env + hooks + "streams: {a: {object: a}}"
        )
    project.bowshot.run("run", "all")
    assert [(project.folder / n).read_text() for n in "12"] == ["x", ""]


def test_a_failed_load_undoes_its_pre_sql(project):
    project.target.execute(
        "create table a (id integer check (id <> 2), v integer); insert into a values (9, 9)"
    )
    text = "streams: {a: {object: a, mode: append, target_options: {pre_sql: delete from a}}}"
    project.run(text, code=1)
    assert project.target.rows("select * from a") == [(9, 9)]


def test_state_carries_the_watermark_when_the_target_was_emptied(project):
    text = (
        "env: {SLING_STATE: LOCAL/state}\nstreams: {a: {object: a, update_key: v, primary_key: id}}"
    )
    project.run(text)
    [state] = (project.folder / "state").iterdir()
    assert json.loads(state.read_text())["watermark"] == "20"
    project.target.execute("delete from a")
    project.source.execute("insert into a values (3, 30)")
    project.run(text)
    assert project.target.rows("select id from a") == [(2,), (3,)]


def test_state_never_narrows_a_load_that_deletes(project):
    keys = "update_key: v, primary_key: id, target_options: {delete_missing: hard}"
    text = f"env: {{SLING_STATE: LOCAL/state}}\nstreams: {{a: {{object: a, {keys}}}}}"
    project.run(text)
    project.source.execute("insert into a values (3, 30); delete from a where id = 2")
    project.run(text)
    assert project.target.rows("select id from a order by id") == [(1,), (3,)]


def test_new_files_are_picked_by_their_time(project):
    text = "streams: {'in/*.csv': {object: t, update_key: _sling_loaded_at}}"
    (project.folder / "in").mkdir()
    for n in (1, 2):
        time.sleep(0.02)  # A file's clock is coarser than the run's.
        (project.folder / f"in/{n}.csv").write_text(f"n\n{n}\n")
        project.run(text, head="source: LOCAL\ntarget: DST\n")
    assert project.target.rows("select n from t order by n") == [(1,), (2,)]


def test_partition_folders_and_ignore_existing(project):
    project.source.execute(
        "create table d (n integer, day date); insert into d values (1, '2018-03-09')"
    )
    text = """streams: {d: {object: 'out/{part_year}/{part_month}', mode: full-refresh,
        update_key: day, target_options: {ignore_existing: true}}}"""
    head = "source: SRC\ntarget: LOCAL\n"
    project.run(text, head=head)
    [part] = project.folder.glob("out/day_year=2018/day_month=03/*")
    assert pq.read_table(part, partitioning=None).column("n").to_pylist() == [1]
    assert project.report(text, head=head)["streams"][0]["status"] == "skipped"


def test_flags_alone_with_stdin_and_stdout(project):
    run = project.bowshot.run
    run("run", "--tgt-conn", "dst", "--tgt-object", "main.t", stdin=b"First Name,N\nAnn,1\nBo,2\n")
    assert list(project.target.types("t")) == ["first_name", "n", "_sling_loaded_at"]
    flags = ("--src-conn", project.target.url, "--stdout")
    assert (
        run("run", *flags, "--src-stream", "t", "-s", "-_sling*", "-o", "1").stdout
        == b"first_name,n\nBo,2\n"
    )
    lines = run(
        "run", *flags, "--src-stream", "select n from t", "--tgt-options", "format: jsonlines"
    )
    assert lines.stdout == b'{"n":1}\n{"n":2}\n'


def test_streams_overlap_but_keep_order_at_one_target(on_postgres):
    # Each of the first two ends only once the other has begun.
    on_postgres.source.execute(
        """create function meet() returns int language plpgsql as $$ begin
             perform pg_advisory_lock_shared(1);
             for i in 1..3000 loop
               if (select count(*) from pg_locks where locktype = 'advisory' and objid = 1
                   and database = (select oid from pg_database where datname = current_database())
                   ) > 1 then perform pg_sleep(0.2); return 1; end if;
               perform pg_sleep(0.01);
             end loop;
             raise 'alone'; end $$"""
    )
    on_postgres.run(
        """
env: {SLING_THREADS: 3}
streams:
  slow: {sql: select meet() as n, object: t}
  other: {sql: select meet() as n, object: u}
  quick: {sql: select 2 as n, object: t, mode: append}
"""
    )
    assert on_postgres.target.rows("select n from t order by n") == [(1,), (2,)]


def test_connections_are_reused(on_postgres):
    streams = {f"s{i}": {"sql": "select pg_backend_pid() as p"} for i in range(12)}
    on_postgres.run(f"defaults: {{object: t, mode: append}}\nstreams: {json.dumps(streams)}")
    assert on_postgres.target.value("select count(*) from t") == 12
    assert on_postgres.target.value("select count(distinct p) from t") <= 2


def while_blocked(project, act):
    """Holds table a locked until the run waits for it, then calls `act` with that session."""
    holder = project.source.connect()
    holder.execute("lock table a")

    def wait():
        with holder:
            act(holder, project.source.wait_for_blocked())

    thread = threading.Thread(target=wait)
    thread.start()
    return thread


def test_a_lost_connection_is_tried_again(on_postgres):
    thread = while_blocked(
        on_postgres, lambda c, pid: c.execute(f"select pg_terminate_backend({pid}, 9000)")
    )
    report = on_postgres.report("streams: {a: {object: a}}")
    thread.join()
    assert report["streams"][0]["attempts"] == 2
    assert on_postgres.target.value("select count(*) from a") == 2


def test_a_signal_ends_a_hook_and_the_run(project):
    project.write(
        "streams: {a: {object: a, hooks: {pre: [{command: 'touch began; sleep 500'}]}},"
        " b: {object: b}}"
    )
    with project.bowshot.start("run", "r.yaml") as process:
        while not (project.folder / "began").exists():
            assert process.poll() is None
            time.sleep(0.01)
        os.kill(process.pid, signal.SIGTERM)
        assert process.wait() == 1
    assert project.target.tables() == []


def test_a_schema_is_copied_from_one_snapshot(on_postgres):
    thread = while_blocked(
        on_postgres, lambda c, _: c.execute("insert into a values (3, 3); insert into b values (3)")
    )
    on_postgres.bowshot.copy("SRC", "DST", "--table", "public.*", "--into", "raw", "--threads", "1")
    thread.join()
    assert on_postgres.target.rows(
        "select count(*) from raw.a union all select count(*) from raw.b"
    ) == [(2,), (1,)]
    on_postgres.bowshot.copy("SRC", "out/", "--table", "*")
    assert {p.name: pq.read_table(p).num_rows for p in on_postgres.folder.glob("out/*")} == {
        "a.parquet": 3,
        "b.parquet": 2,
    }
