"""Results as the Markdown of docs/benchmarks.md, and as JSON."""

from __future__ import annotations

import dataclasses
import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.results import MB, Result, Verdict, is_peer
from bench.routes import Case, Route
from bench.stores.base import THREADS
from bench.tools import BOWSHOT, BOWSHOT_TENTH, FLOOR

JSON_VERSION = 1

# Each metric's name, and its unit in seconds or bytes.
_METRICS = {
    "wall": ("Wall", "s", 1),
    "cpu": ("Client CPU", "s", 1),
    "memory": ("Peak memory", "MB", MB),
    "size": ("Output", "MB", MB),
    "duckdb-read": ("Read in DuckDB", "s", 1),
    "polars-read": ("Read in Polars", "s", 1),
    "memory-above-floor": ("Peak memory above the floor's", "MB", MB),
}
_COLUMNS = ("wall", "cpu", "memory", "size")


@dataclass(frozen=True)
class Report:
    route: Route
    case: Case
    results: Sequence[Result]
    verdicts: Sequence[Verdict]

    @property
    def title(self) -> str:
        codec = "" if self.case.codec == "snappy" else f", {self.case.codec}"
        return f"{self.route.name}: {self.case.table}, {self.case.rows:,} rows{codec}"

    def markdown(self) -> str:
        ours = next((result.figures for result in self.results if result.tool == BOWSHOT), {})
        headings = ["Tool", *(", ".join(_METRICS[metric][:2]) for metric in _COLUMNS), "Check"]
        tools = _table(headings, (_tool_row(result, ours) for result in self.results))
        targets = _table(["Target", "At most", "Measured", ""], map(_target_row, self.verdicts))
        return f"### {self.title}\n\n{tools}\n\n{targets}\n"

    def json(self) -> dict[str, object]:
        results = [
            dataclasses.asdict(result) | {"tool": result.tool.name, "version": result.tool.version}
            for result in self.results
        ]
        targets = [
            {
                "metric": verdict.target.metric,
                "most": verdict.target.most,
                "rivals": verdict.target.rivals and verdict.target.rivals.label,
                "measured": verdict.measured,
                "outcome": verdict.outcome.lower(),
            }
            for verdict in self.verdicts
        ]
        case = {"table": self.case.table, "rows": self.case.rows, "codec": self.case.codec}
        return {"route": self.route.name, **case, "results": results, "targets": targets}


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{THREADS} cores of {(models or [platform.machine()])[0]}, {memory:.0f} GiB of memory"


def _tool_row(result: Result, ours: dict[str, float]) -> list[str]:
    name = f"{result.tool.name} {result.tool.version}".strip()
    cells = []
    for metric in _COLUMNS:
        value = result.figures.get(metric)
        cell = "" if value is None else "≥ " * result.stopped + _amount(metric, value)
        if value and ours.get(metric) and (is_peer(result.tool) or result.tool == FLOOR):
            cell += f" ({value / ours[metric]:.2f}×)"
        cells.append(cell)
    label = "bowshot, a tenth of the rows" if result.tool == BOWSHOT_TENTH else name
    return [label, *cells, _remark(result)]


def _remark(result: Result) -> str:
    if result.unavailable:
        return f"not measured: {result.unavailable}"
    if result.error:
        return "FAILED"
    if result.difference:
        return result.difference if is_peer(result.tool) else f"WRONG: {result.difference}"
    if "size" in result.figures:
        return "same values"
    return "stopped" if result.stopped else ""


def _target_row(verdict: Verdict) -> list[str]:
    target, value, rival = verdict.target, verdict.measured, verdict.rival
    name, unit, _ = _METRICS[target.metric]
    if target.rivals:
        most = f"{target.most:.2f}× {target.rivals.label}"
        measured = f"{'≤ ' * rival.stopped}{value:.3f}× {rival.tool.name}" if rival else ""
    else:
        most = f"{_amount(target.metric, target.most)} {unit}"
        measured = "" if value is None else f"{_amount(target.metric, value)} {unit}"
    return [name, most, measured, verdict.outcome]


def _amount(metric: str, value: float) -> str:
    amount = value / _METRICS[metric][2]
    digits = 0 if abs(amount) >= 100 else 1 if abs(amount) >= 10 else 2 if amount >= 0.1 else 3
    return f"{amount:,.{digits}f}"


def _table(headings: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rows = [headings, *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
