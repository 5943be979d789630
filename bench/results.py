"""What was measured, and whether it meets a target."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bench.measure import Limit
from bench.tools import BOWSHOT, BOWSHOT_TENTH, FLOOR, Tool

MB = 1_000_000

# A peer no longer matters once it is this many times as far behind bowshot as any target asks.
_MARGIN = 1.5


@dataclass
class Result:
    tool: Tool
    # By metric: wall, cpu, memory, size, and the seconds that a reader takes for the output.
    figures: dict[str, float] = field(default_factory=dict)
    runs: int = 0
    stopped: bool = False
    # How the output differs from the source.
    difference: str = ""
    # Why there are no figures: a known reason, or an error.
    unavailable: str = ""
    error: str = ""


class Outcome(enum.StrEnum):
    MET = "met"
    MISSED = "MISSED"
    NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Rivals:
    """The tools whose best figure a target is a multiple of."""

    label: str
    includes: Callable[[Tool], bool]


def is_peer(tool: Tool) -> bool:
    return tool not in (BOWSHOT, BOWSHOT_TENTH, FLOOR)


def only(tool: Tool) -> Rivals:
    return Rivals(tool.name, lambda other: other.name == tool.name)


PEERS = Rivals("the best peer", is_peer)
CONVERTING_PEERS = Rivals("the best peer that converts", lambda t: is_peer(t) and t.converts)


@dataclass(frozen=True)
class Target:
    """bowshot's `metric` is at most `most`: times the rivals' best, or else as it stands."""

    metric: str
    most: float
    rivals: Rivals | None = None


@dataclass(frozen=True)
class Verdict:
    target: Target
    outcome: Outcome
    # In the terms of `Target.most`.
    measured: float | None = None
    rival: Result | None = None


def judge(target: Target, results: Sequence[Result]) -> Verdict:
    metric, rivals = target.metric, target.rivals
    measured = [result for result in results if metric in result.figures]
    ours = next((result.figures[metric] for result in measured if result.tool == BOWSHOT), None)
    others = [result for result in measured if rivals and rivals.includes(result.tool)]
    if ours is None or (rivals and not others):
        return Verdict(target, Outcome.NOT_MEASURED)
    best = min(others, key=lambda result: result.figures[metric], default=None)
    value = ours / best.figures[metric] if best else ours
    return Verdict(target, Outcome.MET if value <= target.most else Outcome.MISSED, value, best)


def limit_for(peer: Tool, targets: Sequence[Target], bowshot: Result) -> Limit | None:
    """Returns the point past which nothing that the peer does can change a verdict."""
    bounds = {"wall": 0.0, "cpu": 0.0}
    for target in targets:
        if target.rivals and target.rivals.includes(peer):
            if target.metric not in bounds or target.metric not in bowshot.figures:
                return None
            bound = _MARGIN * bowshot.figures[target.metric] / target.most
            bounds[target.metric] = max(bounds[target.metric], bound)
    return Limit(**bounds)


def passed(results: Sequence[Result], verdicts: Sequence[Verdict]) -> bool:
    """A peer's error fails the case too, since the targets would otherwise pass without it."""
    wrong = any(r.error or (r.difference and not is_peer(r.tool)) for r in results)
    return not wrong and all(verdict.outcome != Outcome.MISSED for verdict in verdicts)
