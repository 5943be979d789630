"""A MySQL server on loopback, for tests and benchmarks."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tools.dev.environments import conda
from tools.servers.process import LOOPBACK, free_port, serve

USER = "root"

# These shorten initialising, and none of them outlasts it.
_QUICK = ["--innodb-doublewrite=OFF", "--innodb-flush-method=nosync", "--skip-log-bin"]


@dataclass(frozen=True)
class MySql:
    """A running server. Its self-signed certificates are `ca.pem` and others in `data`."""

    port: int
    password: str
    data: Path
    pid: int

    def url(self, database: str = "") -> str:
        return f"mysql://{USER}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def client(self, database: str = "") -> list[str]:
        """Returns the command line of the `mysql` client, logged in."""
        return _client(self.port, self.password, database)

    def sql(self, sql: str, database: str = "") -> str:
        """Runs statements, and returns their rows without headings."""
        done = subprocess.run(
            self.client(database), input=sql, env={}, capture_output=True, encoding="utf-8"
        )
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()


def program(name: str) -> Path:
    """Returns the path of a client or server program, such as mysqldump."""
    return conda("mysql") / "bin" / name


@contextlib.contextmanager
def mysql_server(
    settings: Mapping[str, object] | None = None, *, folder: Path | None = None
) -> Iterator[MySql]:
    """Runs a server with these my.cnf settings. LOAD DATA LOCAL is on unless they say otherwise.

    Its data is temporary, unless `folder` names a place to keep it from one call to the next.
    """
    with contextlib.ExitStack() as stack:
        stop = signal.SIGTERM
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mysql-")))
            stop = signal.SIGKILL
        folder = folder.resolve()
        if not (folder / "password").exists():
            _initialise(folder)
        password = (folder / "password").read_text()

        port = free_port()
        # The socket's path is relative to the data folder: an absolute one may be too long.
        fixed = {"bind-address": LOOPBACK, "port": port, "socket": "mysql.sock", "mysqlx": "OFF"}
        chosen = {**fixed, "local-infile": "ON", **(settings or {})}
        flags = [f"--{name}={value}" for name, value in chosen.items()]
        probe = [*_client(port, password), "--execute=DO 1"]
        process = stack.enter_context(
            serve(
                [*_mysqld(folder), *flags],
                log=folder / "log",
                ready=lambda: subprocess.run(probe, env={}, capture_output=True).returncode == 0,
                stop=stop,
            )
        )
        yield MySql(port, password, folder / "data", process.pid)


def _mysqld(folder: Path) -> list[str]:
    user = ["--user=root"] if os.geteuid() == 0 else []
    return [str(program("mysqld")), "--no-defaults", f"--datadir={folder / 'data'}", *user]


def _client(port: int, password: str, database: str = "") -> list[str]:
    login = [f"--host={LOOPBACK}", f"--port={port}", f"--user={USER}", f"--password={password}"]
    output = ["--batch", "--skip-column-names", "--default-character-set=utf8mb4"]
    using = [f"--database={database}"] if database else []
    return [str(program("mysql")), "--no-defaults", *login, *output, "--local-infile", *using]


def _initialise(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(folder / "data", ignore_errors=True)
    password = secrets.token_hex(12)
    script = folder / "init.sql"
    script.write_text(f"ALTER USER {USER}@localhost IDENTIFIED BY '{password}';\n")
    command = [*_mysqld(folder), "--initialize-insecure", f"--init-file={script}", *_QUICK]
    done = subprocess.run(command, env={}, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    script.unlink()
    # Written last, and so marks a complete data folder.
    (folder / "password").write_text(password)
