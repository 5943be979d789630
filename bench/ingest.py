"""The route `ingest`: our stream client beside the official SDK, and `serve` beside its floors."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow.dataset as ds

from bench.data import Data, remove
from bench.programs import BOWSHOT, native
from bench.results import MB
from bench.runner import SCRATCH
from bench.tables import TABLES
from tools.dev.environments import ROOT, venv
from tools.servers.ingest import IngestServer, ingest_server
from tools.servers.process import LOOPBACK, free_port, is_listening, serve

NAME = "ingest"
TABLE = "bench.bench.rows"
LARGE = Data(TABLES["lineitem"], 1_000_000)
SMALL = Data(TABLES["lineitem"], 100_000)
ARROW_ROWS, JSON_ROWS, PASSES = 8192, 1000, 5
BUDGET = 512 << 20
UNPUBLISHED = ["--publish-ms", "86400000", "--publish-bytes", "4GiB"]

Figures = dict[str, float]


@dataclass(frozen=True)
class Line:
    what: str
    measured: str
    target: str = ""
    met: bool = True


def run(runs: int) -> bool:
    """Prints the figures, and returns whether every target is met."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    lines = [*_clients(runs), *_durable(runs), _sustained(), _latency(), _many_streams()]
    print("### ingest: lineitem\n\n| | Measured | Target | |\n|---|---|---|---|")
    for line in lines:
        verdict = line.target and ("met" if line.met else "MISSED")
        print(f"| {line.what} | {line.measured} | {line.target} | {verdict} |", flush=True)
    return all(line.met for line in lines)


def _figures(*command: object) -> Figures:
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, env={})
    figures: Figures = json.loads(done.stdout.splitlines()[-1])
    return figures


def _ours(
    kind: str,
    address: str,
    path: Path,
    rows: int,
    passes: int,
    streams: int = 1,
    waiting: bool = False,
) -> Figures:
    how = "waiting" if waiting else "pipelined"
    url = f"grpc://{address}"
    return _figures(native("ingest_client"), kind, url, TABLE, path, rows, passes, streams, how)


def _script() -> list[str | Path]:
    return [venv("ingest") / "bin/python", ROOT / "bench/scripts/with_zerobus.py"]


def _best(runs: int, measure: Callable[[], Figures], amount: str, cost: str) -> float:
    return max(figures[amount] / figures[cost] for figures in (measure() for _ in range(runs)))


@contextlib.contextmanager
def _listening(*command: str | Path) -> Iterator[str]:
    port = free_port()
    with serve([*command, str(port)], log=SCRATCH / "server.log", ready=lambda: is_listening(port)):
        yield f"{LOOPBACK}:{port}"


@contextlib.contextmanager
def _serving(*flags: str) -> Iterator[IngestServer]:
    remove(SCRATCH / "lake")
    with ingest_server(BOWSHOT, SCRATCH, ["lake/", "--memory", str(BUDGET), *flags]) as server:
        yield server


def _check_published(sent: Figures) -> None:
    published = ds.dataset(SCRATCH / "lake" / TABLE).count_rows()
    if published != sent["rows"]:
        raise RuntimeError(f"{sent['rows']} rows were sent, and {published} published")


def _clients(runs: int) -> list[Line]:
    def compare(kind: str, path: Path, rows: int, passes: int) -> Line:
        with _listening(native("ack_server")) as address:
            arguments = (kind, address, path, rows, passes)
            ours = _best(runs, lambda: _ours(*arguments), "rows", "cpu")
            theirs = _best(runs, lambda: _figures(*_script(), *arguments), "rows", "cpu")
        measured = f"{ours / 1e6:.2f}M against {theirs / 1e6:.2f}M: {ours / theirs:.2f}×"
        what = f"Rows per CPU second beside the official SDK, {kind}"
        return Line(what, measured, "at least 2×", ours >= 2 * theirs)

    return [
        compare("arrow", LARGE.arrow(), ARROW_ROWS, PASSES),
        compare("json", LARGE.jsonl(), JSON_ROWS, 2),
    ]


def _synced_write() -> Figures:
    block, blocks = os.urandom(2 << 20), 400
    start = time.perf_counter()
    with (SCRATCH / "disk").open("wb", buffering=0) as file:
        for _ in range(blocks):
            file.write(block)
        os.fdatasync(file.fileno())
    wall = time.perf_counter() - start
    remove(SCRATCH / "disk")
    return {"bytes": len(block) * blocks, "wall": wall}


def _durable(runs: int) -> list[Line]:
    def into_serve() -> Figures:
        with _serving(*UNPUBLISHED) as server:
            figures = _ours("arrow", server.address, LARGE.arrow(), ARROW_ROWS, PASSES)
        _check_published(figures)
        return figures

    with _listening(*_script(), "sink") as address:
        command = [*_script(), "flight", address, LARGE.arrow(), ARROW_ROWS, PASSES]
        bare = _best(runs, lambda: _figures(*command), "bytes", "wall")
    disk = _best(runs, _synced_write, "bytes", "wall")
    ours = _best(runs, into_serve, "bytes", "wall")
    share = ours / min(bare, disk)
    return [
        Line("Bare pyarrow DoPut; the disk, synced", f"{bare / MB:,.0f}; {disk / MB:,.0f} MB/s"),
        Line(
            "One durable stream",
            f"{ours / MB:,.0f} MB/s: {share:.0%} of the lower",
            "at least 60%",
            share >= 0.6,
        ),
    ]


def _sustained() -> Line:
    with _serving() as server:
        figures = _ours("arrow", server.address, LARGE.arrow(), ARROW_ROWS, 2 * PASSES)
        sent = time.perf_counter()
    wall = figures["wall"] + time.perf_counter() - sent
    _check_published(figures)
    return Line(
        "Sustained, until all is published as Parquet", f"{figures['bytes'] / wall / MB:,.0f} MB/s"
    )


def _latency() -> Line:
    with _serving() as server:
        figures = _ours("arrow", server.address, SMALL.arrow(), 50, 1, waiting=True)
    _check_published(figures)
    return Line("Ack of 50 rows, p50; p99", f"{figures['p50_ms']:.2f}; {figures['p99_ms']:.2f} ms")


def _many_streams() -> Line:
    with _serving() as server:
        figures = _ours("arrow", server.address, SMALL.arrow(), ARROW_ROWS, 1, streams=100)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    _check_published(figures)
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024
    return Line(
        "Peak memory with 100 streams",
        f"{peak / MB:.0f} MB",
        f"at most {BUDGET / MB:.0f} MB",
        peak <= BUDGET,
    )
