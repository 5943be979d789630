"""Killed runs, killed connections and runs at once leave the old table or the new one."""

import contextlib
import random
import signal
import time

import pytest

from tests.support.databases import SERVERS

OLD = [(n, n, "old") for n in range(0, 600, 2)]
NEW = [(n, 1000 + n, "new") for n in range(300, 3300)]
MERGED = [row for row in OLD if row[0] < 300] + NEW

# The flags, and the rows before and after. None is no table.
MODES = {
    "create": ("--mode full-refresh --primary-key id", None, NEW),
    "first-merge": ("--mode incremental --primary-key id", None, NEW),
    "full-refresh": ("--mode full-refresh", OLD, NEW),
    "truncate": ("--mode truncate", OLD, NEW),
    "append": ("--mode append", OLD, sorted(OLD + NEW)),
    "snapshot": ("--mode snapshot", OLD, sorted(OLD + NEW)),
    "definition-only": ("--mode definition-only", OLD, []),
    "update-key": ("--mode incremental --update-key at", OLD, sorted(OLD + NEW)),
    "merge": ("--mode incremental --primary-key id --delete-missing hard", OLD, NEW),
    "backfill": ("--mode backfill --primary-key id --update-key at --range 0,9999", OLD, MERGED),
}


def reset(load, rows):
    statements = ["drop table if exists t"]
    if rows:
        statements.append('create table t (id bigint, "at" bigint, v text)')
        statements.append(f"insert into t values {', '.join(map(str, rows))}")
    load.database.execute("; ".join(statements))


def held(load):
    return load.held('id, "at", v') if "t" in load.database.tables() else None


def others(database):
    """The ids of the server's other connections to the database."""
    query = {
        "postgres": "select pid from pg_stat_activity where datname = current_database()"
        " and pid <> pg_backend_pid() and backend_type = 'client backend'",
        "mysql": "select id from information_schema.processlist where db = database()"
        " and id <> connection_id()",
    }
    return [number for (number,) in database.rows(query[database.kind])]


def kill_process(process, _database):
    process.kill()


def kill_connections(process, database):
    process.send_signal(signal.SIGSTOP)
    for number in others(database):
        if database.kind == "postgres":
            database.execute(f"select pg_terminate_backend({number})")
        else:
            with contextlib.suppress(Exception):  # It has just closed.
                database.execute(f"kill {number}")
    process.send_signal(signal.SIGCONT)


def interrupt(bowshot, load, mode, kill):
    """Kills runs just after seeded lines of their log, each of which announces a statement."""
    flags, before, after = MODES[mode]
    arguments = ("copy", *load.arguments(NEW, flags), "-v")
    reset(load, before)
    lines = bowshot.run(*arguments).stderr.count("debug:")
    assert held(load) == after
    rng = random.Random(f"{mode} {kill.__name__}")
    for point in [rng.randrange(1, lines + 1), rng.randrange(max(1, lines - 3), lines + 1)]:
        reset(load, before)
        with bowshot.start(*arguments) as process:
            for _ in range(point):
                process.stderr.readline()
            kill(process, load.database)
            process.communicate()
        # The server may still be finishing the statement that it was given last.
        while load.database.kind in SERVERS and others(load.database):
            time.sleep(0.01)
        assert held(load) in ([after] if process.returncode == 0 else [before, after]), point
    done = held(load) == after
    bowshot.run(*arguments)
    assert (done and mode in ("append", "snapshot")) or held(load) == after
    assert load.database.tables() == ["t"]


@pytest.mark.parametrize("mode", MODES)
def test_kill_9(bowshot, load, mode):
    interrupt(bowshot, load, mode, kill_process)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_killed_connections(bowshot, load, mode):
    interrupt(bowshot, load, mode, kill_connections)


@pytest.fixture
def stalled(bowshot, load, pg):
    """Gives runs that load NEW from a query, which stops short of its last row until `resume`."""
    query = """select n as id, 1000 + n as at, 'new' as v from generate_series(300::bigint, 3299) n
               where case when n = 3299 then pg_advisory_lock_shared(1) is not null else true end"""
    waiting = "select count(*) from pg_stat_activity where datname = %s and wait_event = 'advisory'"

    @contextlib.contextmanager
    def start(flags):
        pg.execute("select pg_advisory_lock(1)")
        arguments = [pg.url, load.database.url, "--query", query, "--into", "t", *flags.split()]
        with bowshot.start("copy", *arguments) as process:
            try:
                while not pg.value(waiting, [pg.name]):
                    assert process.poll() is None, process.stderr.read()
                    time.sleep(0.01)
                yield process
            finally:
                process.kill()

    return start


def resume(process, pg):
    pg.execute("select pg_advisory_unlock(1)")
    _, errors = process.communicate()
    assert process.returncode == 0, errors


@pytest.mark.parametrize("mode", ["create", "full-refresh", "merge"])
def test_ctrl_c_during_the_load_leaves_nothing(load, stalled, mode):
    flags, before, _ = MODES[mode]
    reset(load, before)
    with stalled(flags) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() != 0
    assert held(load) == before
    assert load.database.tables() == (["t"] if before else [])


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_the_next_run_drops_only_what_a_dead_run_at_its_table_left(load, stalled):
    with stalled("--mode full-refresh"):
        [leftover] = load.database.tables()
    load(OLD, "--into other")
    assert load.database.tables() == [leftover, "other"]
    load(OLD)
    assert load.database.tables() == ["other", "t"]


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_readers_go_on_during_a_refresh_and_what_they_add_is_kept(load, stalled, pg):
    reset(load, OLD)
    with stalled("--mode full-refresh") as process:
        assert held(load) == OLD
        load.database.execute('create unique index late on t ("at")')
        resume(process, pg)
    assert held(load) == NEW
    assert load.has_key("(0, 1300, 'x')")


@pytest.mark.parametrize("database", ["sqlite", *SERVERS], indirect=True)
@pytest.mark.parametrize("flags", ["--mode incremental --update-key at", MODES["merge"][0]])
def test_runs_at_once_take_turns(bowshot, load, flags):
    arguments = load.arguments(NEW, flags)
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(bowshot.start("copy", *arguments)) for _ in range(3)]
        for run in runs:
            _, errors = run.communicate()
            assert run.returncode == 0, errors
    assert held(load) == NEW
    assert load.database.tables() == ["t"]


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_a_second_run_at_a_duckdb_file_is_turned_away(bowshot, load, stalled, pg):
    with stalled("--mode append") as process:
        assert "lock" in bowshot.refused(*load.arguments(OLD, "--mode append"))
        resume(process, pg)
    assert held(load) == NEW
