"""What a user of each Python peer would write. Each runs in the peer's own environment."""

from __future__ import annotations

import importlib
import json
import os
import resource
import sys
import time
from collections.abc import Callable

from bench.task import Task

Work = Callable[[], object]


def run(prepare: Callable[..., Work]) -> None:
    """Times the work alone: not the interpreter's start, the imports or the preparation.

    The command line holds the task, then any further arguments of `prepare`.
    """
    work = prepare(Task.from_json(sys.argv[1]), *sys.argv[2:])
    began, cpu_began = time.monotonic(), _cpu()
    print(json.dumps({"started": began, "cpu": cpu_began}), flush=True)
    work()
    wall, cpu = time.monotonic() - began, _cpu() - cpu_began
    print(f"\n{json.dumps({'wall': wall, 'cpu': cpu})}", flush=True)
    # Freeing a large table takes time that nobody reads.
    os._exit(0)


def preload(*modules: str) -> None:
    """Imports what the peer would otherwise import once the clock runs."""
    for module in modules:
        importlib.import_module(module)


def _cpu() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
