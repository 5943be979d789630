"""Logging in, TLS and interruption."""

import contextlib
import signal
import socket
import threading
import time

import pytest

from tools.servers.process import LOOPBACK

CIPHER = "show session status like 'Ssl_cipher'"


@contextlib.contextmanager
def listening():
    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(60)
        yield listener


def at_port(my, listener):
    return my.url.replace(f":{my.server.port}/", f":{listener.getsockname()[1]}/")


def running(my, pattern):
    return my.value(
        "select count(*) from information_schema.processlist"
        " where id <> connection_id() and info like %s",
        [pattern],
    )


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def test_X1_X3_a_wrong_password_fails_and_is_not_printed(bowshot, my):
    url = my.url.replace(my.server.password, "canary%40pw")

    result = bowshot.run("copy", url, "out.parquet", "--table", "t", "-v", "--json", code=1)

    assert "Access denied" in result.stderr
    assert "canary" not in result.stderr + result.stdout.decode()


def test_the_password_may_come_from_the_environment(bowshot, my):
    url = my.url.replace(f":{my.server.password}", "")

    bowshot.copy(url, "out.csv", "--query", "select 1", env={"MYSQL_PWD": my.server.password})


@pytest.mark.parametrize(
    ("parameters", "outcome"),
    [
        ("", "encrypted"),
        ("?ssl-mode=DISABLED", "plain"),
        ("?ssl-mode=REQUIRED", "encrypted"),
        ("?ssl-mode=VERIFY_CA&ssl-ca={data}/ca.pem", "encrypted"),
        ("?ssl-mode=VERIFY_CA", "certificate is refused"),
        ("?ssl-ca={data}/client-cert.pem", "certificate is refused"),
        ("?ssl_mode=verify_identity&ssl_ca={data}/ca.pem", "not issued for 127.0.0.1"),
        ("?socket={data}/mysql.sock", "plain"),
    ],
)
def test_tls_modes_are_those_of_the_mysql_client(bowshot, my, parameters, outcome):
    arguments = [my.url + parameters.format(data=my.server.data), "-", "--query", CIPHER]
    if outcome in ("encrypted", "plain"):
        assert (b"TLS_" in bowshot.run("copy", *arguments).stdout) == (outcome == "encrypted")
    else:
        assert outcome in bowshot.refused(*arguments)


def test_a_misspelt_parameter_is_not_ignored(bowshot, my):
    assert "ssl-mode" in bowshot.refused(f"{my.url}?sslmod=REQUIRED", "-", "--table", "t", code=2)


@contextlib.contextmanager
def relay(my, edit):
    """Stands before the server. `edit(reply, request)` returns what the client gets instead."""
    requests = []

    def serve():
        client, _ = listener.accept()
        with client, socket.create_connection((LOOPBACK, my.server.port)) as server:
            thread = threading.Thread(target=forward, args=[client, server])
            thread.start()
            with contextlib.suppress(OSError):
                while reply := server.recv(65536):
                    client.sendall(edit(reply, requests[-1] if requests else b""))
                client.shutdown(socket.SHUT_RDWR)
            thread.join()

    def forward(client, server):
        with contextlib.suppress(OSError):
            while request := client.recv(65536):
                requests.append(request)
                server.sendall(request)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    with listening() as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        yield at_port(my, listener), requests
        thread.join()


def test_a_file_that_the_server_names_is_never_sent(bowshot, my, tmp_path):
    (tmp_path / "private").write_text("canary")
    asked = b"\xfb" + bytes(tmp_path / "private")

    def ask_for_the_file(reply, request):
        return (
            len(asked).to_bytes(3, "little") + b"\1" + asked if b"SET NAMES" in request else reply
        )

    with relay(my, ask_for_the_file) as (url, requests):
        bowshot.refused(f"{url}?ssl-mode=DISABLED", "-", "--query", "select 1")

    assert any(b"SET NAMES" in request for request in requests)
    assert not any(b"canary" in request for request in requests)


def test_required_tls_does_not_log_in_to_a_server_without_it(bowshot, my):
    def without_tls(greeting, _request):
        flags = greeting.index(b"\0", 5) + 15
        return greeting[:flags] + bytes([greeting[flags] & ~0x08]) + greeting[flags + 1 :]

    with relay(my, without_tls) as (url, requests):
        assert "SSL is required" in bowshot.refused(f"{url}?ssl-mode=REQUIRED", "-", "--table", "t")

    assert not any(b"root" in request for request in requests)


def test_an_interrupt_ends_a_login_that_gets_no_answer(bowshot, my):
    with listening() as listener:
        url = f"{at_port(my, listener)}?connect-timeout=86400"
        with bowshot.start("copy", url, "-", "--table", "t") as process, listener.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait() > 0


def test_an_interrupt_ends_a_query_on_the_server_too(bowshot, my):
    query = "select benchmark(1e15, sha1(rand()))"
    with bowshot.start("copy", my.url, "out.csv", "--query", query) as process:
        wait_until(lambda: running(my, query))
        process.send_signal(signal.SIGINT)
        assert process.wait() > 0

    wait_until(lambda: not running(my, query))


@pytest.mark.parametrize(
    ("mode", "waiting"), [("append", "LOAD DATA%"), ("full-refresh", "RENAME%")]
)
def test_an_interrupt_ends_a_load_that_waits_for_a_lock(bowshot, my, mode, waiting):
    my.execute("create table t(v bigint primary key)")
    with my.connect() as other:
        other.cursor().execute("insert into t values (1)")
        arguments = [my.url, my.url, "--query", "select 1 v", "--into", "t", "--mode", mode]
        with bowshot.start("copy", *arguments) as process:
            wait_until(lambda: running(my, waiting))
            process.send_signal(signal.SIGINT)
            assert process.wait() > 0

    assert (my.tables(), my.rows("select v from t")) == (["t"], [])
