"""Connection strings, passwords and TLS."""

import signal
import socket

import pyarrow.parquet as pq
import pytest

from tools.servers.postgres import postgres_server
from tools.servers.process import LOOPBACK, free_port

WHO = "select current_database()::text db, current_setting('application_name') app"


def who(bowshot, source, query=WHO, **options):
    bowshot.copy(source, "t.parquet", "--query", query, **options)
    return [*pq.read_table(bowshot.folder / "t.parquet").to_pylist()[0].values()]


def test_logins_work_as_in_psql(bowshot, pg, tmp_path):
    port, password = pg.server.port, pg.server.password
    keywords = f"host={LOOPBACK} port={port} dbname={pg.name} user=postgres"
    variables = {"PGHOST": LOOPBACK, "PGPORT": str(port), "PGUSER": "postgres", "PGAPPNAME": "mine"}
    hosts = f"{LOOPBACK}:{free_port()},{LOOPBACK}:{port}"

    assert who(bowshot, f"{keywords} password='{password}'") == [pg.name, "bowshot"]
    assert who(bowshot, f"{pg.url}?application_name=a%20b") == [pg.name, "a b"]
    assert who(bowshot, f"postgres://postgres:{password}@{hosts}/{pg.name}")[0] == pg.name
    env = variables | {"PGPASSWORD": password}
    assert who(bowshot, f"postgres:///{pg.name}", env=env) == [pg.name, "mine"]

    assert "no password supplied" in bowshot.refused(keywords, "t.parquet", "--query", WHO)
    (tmp_path / ".pgpass").write_text(f"{LOOPBACK}:{port}:*:postgres:{password}\n")
    (tmp_path / ".pgpass").chmod(0o600)
    (tmp_path / ".pg_service.conf").write_text("[shop]\n" + keywords.replace(" ", "\n"))
    assert who(bowshot, keywords)[0] == pg.name
    assert who(bowshot, "service=shop")[0] == pg.name


@pytest.mark.parametrize(
    ("login", "code", "message"),
    [
        ("postgres://postgres:canary%40pw@{host}:{port}/postgres", 1, "authentication failed"),
        ("postgres://{host}:{port}/?user=postgres&password=canary%40pw", 1, "authentication"),
        ("host={host} port={port} user=postgres password=canary@pw", 1, "authentication failed"),
        ("postgres://postgres:canary%zzpw@{host}:{port}/postgres", 2, "percent"),
        ("postgres://postgres:pw@canary@{host}:{port}/postgres", 2, "%40"),
        ("postgres://postgres:canary/pw@{host}:{port}/postgres", 2, "%2F"),
        ("postgres://postgres:canary@[{host}:{port}/postgres", 2, "not valid"),
    ],
)
def test_x1_x3_a_failed_login_never_prints_the_password(bowshot, pg_server, login, code, message):
    url = login.format(host=LOOPBACK, port=pg_server.port)
    for ends in ((url, "t.parquet"), (pg_server.url(), url)):
        result = bowshot.run("copy", *ends, "--table", "pg_am", "-v", "--json", code=code)
        assert message in result.stderr
        assert "canary" not in result.stderr + result.stdout.decode()


def test_a_silent_server_times_out_or_yields_to_ctrl_c(bowshot):
    with socket.create_server((LOOPBACK, 0)) as silent:
        url = f"postgres://postgres@{LOOPBACK}:{silent.getsockname()[1]}/db"
        with bowshot.start("copy", url, "t.parquet", "--table", "t") as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait() > 0
        assert "timeout" in bowshot.refused(url + "?connect_timeout=1", "t.parquet", "--table=t")


def test_tls(bowshot, pg_server, tmp_path):
    with postgres_server({"fsync": "off"}, tls=True) as server:
        server.psql(
            "create table t as select g, repeat(g::text, 200) v from generate_series(1, 20000) g"
        )
        checked = f"{server.url()}?sslmode=verify-full"
        url = f"{checked}&sslrootcert={server.data / 'server.crt'}"
        encrypted = "(select ssl from pg_stat_ssl where pid = pg_backend_pid())"

        report = bowshot.copy(url, "t.parquet", "--table=t", "--where", encrypted, "--threads=2")
        assert len(report["plan"]["splits"]) > 1
        bowshot.copy("t.parquet", url, "--into", "back")
        assert server.psql("select count(*) from (table t intersect table back) x") == "20000"

        failing = "select 1 / (9999 - g) from t"
        assert "division by zero" in bowshot.refused(url, "t.parquet", "--query", failing)
        assert "root certificate" in bowshot.refused(checked, "t.parquet", "--table", "t")
    plain = f"{pg_server.url()}?sslmode=require"
    assert "does not support SSL" in bowshot.refused(plain, "t.parquet", "--table", "t")
