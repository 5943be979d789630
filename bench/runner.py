"""Runs each tool of a case in turn, and checks what it wrote."""

from __future__ import annotations

import dataclasses
import os
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

import duckdb

from bench import check
from bench.data import CACHE, Data, connect_duckdb, remove
from bench.measure import CommandFailed, Limit, Usage, measure
from bench.reading import READERS, time_reading
from bench.results import Result, is_peer, limit_for
from bench.routes import Case, Route
from bench.stores.base import THREADS, Servers, Store
from bench.tables import TABLES
from bench.task import Task
from bench.tools import BOWSHOT, BOWSHOT_TENTH, FLOOR, Tool, Trial, Unavailable
from tools.dev.environments import HOME

SCRATCH = CACHE / "scratch"

# A tool is run again only while its runs so far took fewer seconds than this.
_REPEAT_WITHIN = 5.0
# No peer is stopped sooner than this, so that most get whole figures.
_STOP_NOT_BEFORE = 5.0


def tools_of(route: Route, case: Case, only: Collection[str]) -> list[Tool]:
    """Returns the tools to run. bowshot comes before the peers, whose limits follow from it."""
    rivals = [target.rivals for target in case.targets if target.rivals]
    yardsticks = [t for t in (BOWSHOT_TENTH, FLOOR) if any(r.includes(t) for r in rivals)]
    return [tool for tool in (BOWSHOT, *yardsticks, *route.peers) if not only or tool.name in only]


@dataclass
class Runner:
    servers: Servers
    runs: int
    # Whether slow peers run to the end.
    patient: bool
    _digests: dict[object, check.Digest] = dataclasses.field(default_factory=dict)

    def run(self, route: Route, case: Case, tools: list[Tool]) -> list[Result]:
        results: dict[str, Result] = {}
        for tool in tools:
            print(f"{route.name}, {case.table}: {tool.name}", file=sys.stderr, flush=True)
            limited = is_peer(tool) and BOWSHOT.name in results
            limit = limit_for(tool, case.targets, results[BOWSHOT.name]) if limited else None
            results[tool.name] = self._run_tool(route, case, tool, limit)
        ours, floor = (results.get(tool.name, Result(tool)).figures for tool in (BOWSHOT, FLOOR))
        if ours and floor:
            ours["memory-above-floor"] = ours["memory"] - floor["memory"]
        return list(results.values())

    def prepare(self, route: Route, case: Case, tools: list[Tool]) -> None:
        """Makes the data that a run will need."""
        for tool in tools:
            if not is_peer(tool):
                tool.commands(_fresh_trial(case, *self._stores(route, case, tool)))

    def _stores(self, route: Route, case: Case, tool: Tool) -> tuple[Store, Store]:
        data = Data(TABLES[case.table], case.rows // 10 if tool == BOWSHOT_TENTH else case.rows)
        return route.source(data, self.servers, SCRATCH), route.target(data, self.servers, SCRATCH)

    def _run_tool(self, route: Route, case: Case, tool: Tool, limit: Limit | None) -> Result:
        source, target = self._stores(route, case, tool)
        try:
            usages = self._repeat(tool, lambda: _fresh_trial(case, source, target), limit)
        except Unavailable as reason:
            return Result(tool, unavailable=str(reason))
        except CommandFailed as error:
            return Result(tool, error=str(error) or "it printed nothing")
        finally:
            source.release()
            target.release()

        best = min(usages, key=lambda usage: usage.wall)
        figures = {"wall": best.wall, "cpu": best.cpu, "memory": max(u.memory for u in usages)}
        result = Result(tool, figures, len(usages), stopped=best.stopped)
        if not usages[-1].stopped and (tool != FLOOR or target.has_load_floor):
            self._inspect(target, case, result)
        return result

    def _repeat(self, tool: Tool, trial: Callable[[], Trial], limit: Limit | None) -> list[Usage]:
        """Runs the tool again while that is cheap and could change a verdict."""
        stop = None
        if limit and not self.patient:
            stop = Limit(max(limit.wall, _STOP_NOT_BEFORE), limit.cpu)
        usages: list[Usage] = []
        seconds = 0.0
        while len(usages) < self.runs and seconds < _REPEAT_WITHIN:
            commands = tool.commands(trial())
            os.sync()
            began = time.monotonic()
            usages.append(measure(commands, SCRATCH, _environment(tool), stop))
            seconds += time.monotonic() - began
            if limit and limit.is_passed(usages[-1].wall, usages[-1].cpu):
                break
        return usages

    def _inspect(self, output: Store, case: Case, result: Result) -> None:
        with connect_duckdb() as connection:
            key = (output.data, type(output).expected)
            if key not in self._digests:
                self._digests[key] = check.digest(output.expected(connection))
            try:
                result.difference = check.difference(self._digests[key], output.read(connection))
                result.figures["size"] = output.size()
            except (duckdb.Error, OSError, RuntimeError) as error:
                result.error = f"its output cannot be read: {error}"
                return
        for target in case.targets:
            compared = result.tool == BOWSHOT or (
                target.rivals and target.rivals.includes(result.tool)
            )
            if target.metric in READERS and compared:
                result.figures[target.metric] = time_reading(target.metric, output.location())


def _fresh_trial(case: Case, source: Store, target: Store) -> Trial:
    remove(SCRATCH)
    SCRATCH.mkdir(parents=True)
    table = source.data.table
    task = Task(
        source.source(),
        target.target(),
        THREADS,
        case.codec,
        table.key,
        partition_by=table.partition_by if target.partitioned else (),
        merge=target.merges,
    )
    return Trial(task, source, target)


def _environment(tool: Tool) -> dict[str, str]:
    """No tool sees the user's settings or credentials. Some peers call a database's own client."""
    clients = [str(HOME / name / "bin") for name in ("postgres", "mysql")]
    path = os.pathsep.join([*clients, os.defpath])
    return {"PATH": path, "HOME": str(SCRATCH), "TMPDIR": str(SCRATCH), "TZ": "UTC", **tool.env}
