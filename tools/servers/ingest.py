"""`bowshot serve` on loopback, for tests and benchmarks."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.servers.process import LOOPBACK, free_port, is_listening, serve


@dataclass
class IngestServer:
    process: subprocess.Popen[bytes]
    address: str
    http: str
    log: Path


@contextlib.contextmanager
def ingest_server(
    bowshot: Path,
    folder: Path,
    arguments: Sequence[str],
    env: Mapping[str, str] | None = None,
    port: int = 0,
) -> Iterator[IngestServer]:
    """Runs in `folder`, and drains when the block ends."""
    port, http = port or free_port(), free_port()
    flags = ["--listen", f"{LOOPBACK}:{port}", "--http", f"{LOOPBACK}:{http}"]
    log = folder / "serve.log"
    command: list[str | Path] = [bowshot, "serve", *arguments, *flags]
    with serve(command, log=log, ready=lambda: is_listening(http), env=env) as process:
        yield IngestServer(process, f"{LOOPBACK}:{port}", f"{LOOPBACK}:{http}", log)
