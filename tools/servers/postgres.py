"""A PostgreSQL server on loopback, for tests and benchmarks."""

from __future__ import annotations

import contextlib
import functools
import os
import secrets
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tools.dev.environments import conda
from tools.servers.process import LOOPBACK, free_port, serve

USER = "postgres"
_NOBODY = 65534

# The server refuses to run as root, and the tools may lie in a folder that only root can enter.
# Each of these changes the user and keeps that access; containers often forbid the first.
_IN_NAMESPACE = ["unshare", "--user", f"--map-user={_NOBODY}"]
_AS_NOBODY = [
    "setpriv",
    f"--reuid={_NOBODY}",
    f"--regid={_NOBODY}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
    "--pdeathsig=keep",
]


@dataclass(frozen=True)
class Postgres:
    """A running server. Its superuser is `postgres`, and TCP logins need a password."""

    port: int
    password: str
    data: Path
    pid: int

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{USER}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def psql(self, sql: str, database: str = "postgres") -> str:
        """Runs statements, and returns their rows without headings."""
        flags = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        return _run([program("psql"), *flags, self.url(database)], stdin=sql).strip()


def program(name: str) -> Path:
    """Returns the path of a client or server program, such as psql."""
    return conda("postgres") / "bin" / name


@contextlib.contextmanager
def postgres_server(
    settings: Mapping[str, object] | None = None,
    *,
    folder: Path | None = None,
    tls: bool = False,
    standby_of: Postgres | None = None,
) -> Iterator[Postgres]:
    """Runs a server with these postgresql.conf settings.

    Its data is temporary, unless `folder` names a place to keep it from one call to the next.
    With `tls`, its self-signed certificate for 127.0.0.1 is `data / "server.crt"`.
    """
    with contextlib.ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="postgres-")))
        folder = folder.resolve()
        data, password_file = folder / "data", folder / "password"
        if not password_file.exists():
            _create_cluster(folder, standby_of)
        if tls:
            _create_certificate(data)

        port = free_port()
        fixed = {"listen_addresses": LOOPBACK, "port": port, "unix_socket_directories": ""}
        chosen = {**fixed, "ssl": tls, **(settings or {})}
        flags = [f"--{name}={value}" for name, value in chosen.items()]
        command: list[str | Path] = [*_unprivileged(), program("postgres"), "-D", data, *flags]
        probe = [str(program("pg_isready")), "-q", "-h", LOOPBACK, "-p", str(port), "-U", USER]
        process = stack.enter_context(
            serve(
                command,
                log=folder / "log",
                ready=lambda: subprocess.run(probe, env={}).returncode == 0,
                stop=signal.SIGINT,
            )
        )
        yield Postgres(port, password_file.read_text(), data, process.pid)


def _create_cluster(folder: Path, primary: Postgres | None) -> None:
    data = folder / "data"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if _unprivileged() == _AS_NOBODY:
        os.chown(folder, _NOBODY, _NOBODY)

    # The password file takes its name last, and so marks a complete cluster.
    password = folder / "password.new"
    password.write_text(primary.password if primary else secrets.token_hex(12))
    if primary:
        tool = "pg_basebackup"
        flags = [f"--dbname={primary.url()}", "--write-recovery-conf", "--checkpoint=fast"]
    else:
        tool = "initdb"
        flags = [f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256"]
        flags += ["--encoding=UTF8", "--locale=C"]
    _run([*_unprivileged(), program(tool), "--no-sync", f"--pgdata={data}", *flags])
    password.rename(folder / "password")


def _create_certificate(data: Path) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    names = ["-subj", f"/CN={LOOPBACK}", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    files: list[str | Path] = ["-keyout", data / "server.key", "-out", data / "server.crt"]
    _run([*_unprivileged(), program("openssl"), "req", "-x509", *key, *names, *files])


@functools.cache
def _unprivileged() -> list[str]:
    """Returns what to put before a command so that it does not run as root."""
    if os.geteuid() != 0:
        return []
    allowed = subprocess.run([*_IN_NAMESPACE, "true"], capture_output=True).returncode == 0
    return _IN_NAMESPACE if allowed else _AS_NOBODY


def _run(command: list[str | Path], stdin: str = "") -> str:
    env = {"PATH": os.environ.get("PATH", os.defpath), "PGCLIENTENCODING": "UTF8"}
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout
