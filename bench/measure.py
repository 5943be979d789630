"""Runs commands and measures their time, CPU and memory, child processes included.

A command may leave its start-up out by printing lines of JSON: `{"started": T, "cpu": C}`, with
its monotonic and CPU clocks, as the work begins, and `{"wall": W, "cpu": C}` when it is done.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

_LIBC = ctypes.CDLL(None)
_PR_SET_CHILD_SUBREAPER = 36
# conda-forge's Python lacks os.pidfd_open. The call has this number on x86-64 and Arm alike.
_SYS_PIDFD_OPEN = 434
_SAMPLE_SECONDS = 0.05
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")

# A process inherits the memory peak of the one that forked it. So setsid, which is small, forks
# the command and exits, and this process, as the subreaper, becomes the parent.
_SCRIPT = 'echo $$; exec "$@" </dev/null >>stdout 2>>stderr'
_LAUNCHER = ["setsid", "--fork", "sh", "-c", _SCRIPT, "sh"]


class CommandFailed(Exception):
    """Holds the end of what the command printed."""


@dataclass(frozen=True)
class Limit:
    """A run is stopped once it has used both this many seconds and this many CPU seconds."""

    wall: float
    cpu: float

    def is_passed(self, wall: float, cpu: float) -> bool:
        return wall > self.wall and cpu > self.cpu


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    memory: int
    # The run reached its limit, so the figures are lower bounds.
    stopped: bool = False


def measure(
    commands: Sequence[Command], folder: Path, env: Mapping[str, str], limit: Limit | None = None
) -> Usage:
    """Runs the commands at once in `folder`, where they leave the files stdout and stderr."""
    _LIBC.prctl(_PR_SET_CHILD_SUBREAPER, 1)
    tree = _Tree()
    began = time.monotonic()
    try:
        for command in commands:
            launcher = [*_LAUNCHER, *command]
            tree.adopt(int(subprocess.check_output(launcher, cwd=folder, env=env)))
        while tree.wait(_SAMPLE_SECONDS):
            cpu = tree.sample()
            if limit and time.monotonic() - began > limit.wall:
                start = _report(folder, "started") or {"started": began, "cpu": 0}
                wall, cpu = time.monotonic() - start["started"], cpu - start["cpu"]
                if limit.is_passed(wall, cpu):
                    return Usage(wall, cpu, tree.peak_memory, stopped=True)
        wall = time.monotonic() - began
    finally:
        tree.end()
    if tree.failed:
        said = "".join((folder / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        raise CommandFailed(said.strip()[-2000:])
    timed = _report(folder, "wall") or {"wall": wall, "cpu": tree.cpu}
    return Usage(timed["wall"], timed["cpu"], tree.peak_memory)


def _report(folder: Path, field: str) -> dict[str, float] | None:
    lines = (folder / "stdout").read_text(errors="replace").splitlines()
    reports = [json.loads(line) for line in lines if line.startswith(f'{{"{field}"')]
    return reports[-1] if reports else None


class _Tree:
    """The measured processes and their descendants."""

    def __init__(self) -> None:
        self.cpu = 0.0
        self.peak_memory = 0
        self.failed = False
        self._roots: dict[int, int] = {}  # From process descriptor to process id.
        self._members: set[int] = set()
        self._seen = _process_ids()

    def adopt(self, pid: int) -> None:
        self._roots[_LIBC.syscall(_SYS_PIDFD_OPEN, pid, 0)] = pid

    def wait(self, seconds: float) -> bool:
        """Returns whether a command is still running."""
        for descriptor in select.select(list(self._roots), [], [], seconds)[0]:
            os.close(descriptor)
            self.failed |= self._reap(self._roots.pop(descriptor)) != 0
        return bool(self._roots)

    def sample(self) -> float:
        """Notes the memory that the processes hold together, and returns their CPU time so far."""
        stats = self._stats().values()
        self.peak_memory = max(self.peak_memory, sum(stat.memory for stat in stats))
        return self.cpu + sum(stat.cpu for stat in stats)

    def end(self) -> None:
        """Ends what is left. Each process in turn becomes a child of this one."""
        for descriptor in self._roots:
            os.close(descriptor)
        while children := [p for p, stat in self._stats().items() if stat.parent == os.getpid()]:
            for pid in children:
                os.kill(pid, signal.SIGKILL)
                self._reap(pid)

    def _reap(self, pid: int) -> int:
        _, status, usage = os.wait4(pid, 0)
        self.cpu += usage.ru_utime + usage.ru_stime
        self.peak_memory = max(self.peak_memory, usage.ru_maxrss * 1024)
        return status

    def _stats(self) -> dict[int, _Stat]:
        alive = _process_ids()
        stats = {pid: s for pid in (alive - self._seen) | self._members if (s := _stat(pid))}
        self._seen = alive
        self._members &= stats.keys()
        while new := {
            pid
            for pid in stats.keys() - self._members
            if stats[pid].parent in (os.getpid(), *self._members)
        }:
            self._members |= new
        return {pid: stats[pid] for pid in self._members}


@dataclass(frozen=True)
class _Stat:
    parent: int
    cpu: float
    memory: int


def _stat(pid: int) -> _Stat | None:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        # These are the fields of proc_pid_stat(5) from the third on.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        ticks = sum(map(int, fields[11:15]))
        return _Stat(int(fields[1]), ticks / _TICKS_PER_SECOND, int(fields[21]) * _PAGE_BYTES)
    return None


def _process_ids() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}
