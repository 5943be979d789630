"""No acknowledged row is lost, and none is published twice."""

import contextlib
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
import urllib.error
import urllib.request

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import flight

from tests.serve.test_clients import put
from tools.servers.process import free_port

KILLS = int(os.environ.get("BOWSHOT_KILLS", "12"))
NEVER = ["--publish-ms", "86400000"]


def numbers(first, count):
    return pa.table({"n": pa.array(range(first, first + count), pa.int64())})


def metric(server, name):
    text = urllib.request.urlopen(f"http://{server.http}/metrics").read().decode()
    return int(text.split(f"\nbowshot_{name} ")[1].split()[0])


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def test_our_client_is_exactly_once_through_kills_and_a_drain(serving, bowshot, tmp_path):
    chance, port = random.Random(6), free_port()
    table = numbers(0, 2_000_000)
    pq.write_table(table, tmp_path / "in.parquet")
    copy = ["copy", "in.parquet", f"grpc://127.0.0.1:{port}", "--into", "a.b.t", "--memory", "8MiB"]
    copy += ["--recovery-retries", "100000", "--recovery-backoff-ms", "10", "--quiet"]
    arguments = ["lake/", "--publish-bytes", "1MB", "--max-log-bytes", "1MB"]
    clients = [bowshot.start(*copy)]

    def loading(server):
        """Starts a further copy if the last has ended, so that every kill falls within one."""
        if clients[-1].poll() is not None:
            assert clients[-1].returncode == 0, clients[-1].stderr.read()
            clients.append(bowshot.start(*copy))
        return metric(server, "rows_logged_total")

    try:
        for end in [signal.SIGTERM] + [signal.SIGKILL] * KILLS:
            with serving(arguments, port=port) as server:
                wait_until(lambda server=server: loading(server))
                time.sleep(chance.random() * 0.01)
                server.process.send_signal(end)
                server.process.wait()
        with serving(arguments, port=port):
            assert clients[-1].wait() == 0, clients[-1].stderr.read()
    finally:
        for client in clients:
            with client:
                client.kill()
    published = pq.read_table(tmp_path / "lake/a.b.t")
    assert published.equals(pa.concat_tables([table] * len(clients)))


def test_a_load_that_was_published_but_not_forgotten_is_not_added_again(
    serving, database, tmp_path
):
    arguments = [database.url, "--log-dir", "log", *NEVER]
    with serving(arguments) as server:
        put(server, "a.b.t", numbers(0, 3))
        server.process.kill()
    shutil.copytree(tmp_path / "log", tmp_path / "before")
    with serving(arguments):
        pass
    shutil.copytree(tmp_path / "before", tmp_path / "log", dirs_exist_ok=True)
    with serving(arguments) as server:
        put(server, "a.b.t", numbers(3, 1))
        with pytest.raises(pa.ArrowInvalid, match="already takes the rows"):
            put(server, "a.other.t", numbers(9, 1))
    assert server.process.returncode == 0
    assert database.rows("select n from t order by n") == [(0,), (1,), (2,), (3,)]


def test_the_number_of_a_load_without_rows_is_not_used_again(serving, tmp_path):
    # A full disk refuses a segment's first record, and later the note that it was published.
    arguments = ["sqlite:///" + str(tmp_path / "db"), "--log-dir", "log", *NEVER]
    with serving(arguments) as server:
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, limits[1]))
        with pytest.raises(flight.FlightUnavailableError, match="writing the log"):
            put(server, "t", numbers(0, 10_000))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        (tmp_path / "log/t/state.new").mkdir()
    assert server.process.returncode == 1
    (tmp_path / "log/t/state.new").rmdir()
    with serving(arguments) as server:
        put(server, "t", numbers(0, 2))
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as database:
        assert database.execute("select n from t").fetchall() == [(0,), (1,)]


def test_a_torn_record_is_cut_off_and_other_damage_is_kept(serving, tmp_path):
    with serving(["lake/", *NEVER]) as server:
        for table in ("torn", "damaged"):
            for first in (0, 100, 200):
                put(server, table, numbers(first, 100))
        server.process.kill()
    [torn], [damaged] = (
        list(tmp_path.glob(f"lake/_log/{t}/*.arrows")) for t in ("torn", "damaged")
    )
    assert pa.ipc.open_stream(torn).read_all().equals(numbers(0, 300))
    torn.write_bytes(torn.read_bytes()[:-9])
    damaged.write_bytes(damaged.read_bytes().replace((150).to_bytes(8, "little"), bytes(8)))
    with serving(["lake/"]) as server:
        pass
    assert pq.read_table(tmp_path / "lake/torn").equals(numbers(0, 200))
    assert pq.read_table(tmp_path / "lake/damaged").equals(numbers(0, 100))
    assert [path.parent.name for path in tmp_path.glob("lake/_log/*/*.damaged")] == ["damaged"]
    assert "is damaged" in server.log.read_text()


def test_a_full_disk_is_never_acknowledged(serving, tmp_path):
    with serving(["lake/", *NEVER]) as server:
        put(server, "t", numbers(0, 10))
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, limits[1]))
        with pytest.raises(flight.FlightUnavailableError, match="writing the log"):
            put(server, "t", numbers(10, 10_000))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        put(server, "t", numbers(10, 10))
    assert pq.read_table(tmp_path / "lake/t").equals(numbers(0, 20))


def test_rows_wait_in_the_log_while_the_target_refuses_them(serving, pg):
    pg.execute("create table t (n bigint constraint small check (n < 1))")
    with serving([pg.url, "--log-dir", "log", "--publish-ms", "1"]) as server:
        put(server, "t", numbers(0, 2))
        wait_until(lambda: metric(server, "tables_failing"))
        with pytest.raises(urllib.error.HTTPError, match="503"):
            urllib.request.urlopen(f"http://{server.http}/healthz")
        pg.execute("alter table t drop constraint small")
        wait_until(lambda: not metric(server, "tables_failing"))
        assert urllib.request.urlopen(f"http://{server.http}/healthz").read() == b"ok\n"
        assert pg.rows("select n from t") == [(0,), (1,)]


def test_one_server_has_the_log(serving, bowshot):
    with serving(["lake/"]):
        assert "another server" in bowshot.run("serve", "lake/", "--listen", ":0", code=1).stderr
