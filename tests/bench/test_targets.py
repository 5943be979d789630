"""How the benchmark judges figures, and when it may stop a peer."""

import pytest

from bench import tools
from bench.report import Report
from bench.results import CONVERTING_PEERS, PEERS, Result, Target, judge, limit_for, only, passed
from bench.routes import ROUTES
from bench.runner import tools_of

RESULTS = [
    Result(tools.BOWSHOT, {"wall": 10, "cpu": 4, "memory": 100}),
    Result(tools.FLOOR, {"wall": 8, "cpu": 1, "memory": 10}),
    Result(tools.PGCOPYDB, {"wall": 15, "cpu": 2, "memory": 50}),
    Result(tools.DUCKDB, {"wall": 20, "cpu": 8, "memory": 300}, difference="changes values of a"),
    Result(tools.SLING, {"wall": 45, "cpu": 50, "memory": 200}, stopped=True),
    Result(tools.SQLLOAD, unavailable="absent"),
]


@pytest.mark.parametrize(
    ("target", "outcome", "measured"),
    [
        (Target("wall", 1.3, only(tools.FLOOR)), "met", 1.25),
        (Target("wall", 0.5, PEERS), "MISSED", 10 / 15),
        (Target("cpu", 0.5, CONVERTING_PEERS), "met", 0.5),
        (Target("memory", 99), "MISSED", 100),
        (Target("wall", 1, only(tools.SQLLOAD)), "not measured", None),
    ],
)
def test_verdicts(target, outcome, measured):
    verdict = judge(target, RESULTS)
    assert (verdict.outcome, verdict.measured) == (outcome, measured)
    assert passed(RESULTS, [verdict]) == (outcome != "MISSED")


@pytest.mark.parametrize(
    "result", [Result(tools.BOWSHOT, difference="lacks a"), Result(tools.DLT, error="crashed")]
)
def test_a_wrong_output_or_a_crash_fails_the_case(result):
    assert not passed([result], [])


def test_stopping_a_peer_cannot_change_a_verdict():
    ours = RESULTS[0]
    for route in ROUTES.values():
        for case in route.cases:
            for peer in route.peers:
                if limit := limit_for(peer, case.targets, ours):
                    stopped = Result(peer, {"wall": limit.wall, "cpu": limit.cpu})
                    against = [t for t in case.targets if t.rivals and t.rivals.includes(peer)]
                    assert {judge(t, [ours, stopped]).outcome for t in against} == {"met"}


def test_every_target_has_a_tool_to_compare_with():
    for route in ROUTES.values():
        for case in route.cases:
            for rivals in (target.rivals for target in case.targets if target.rivals):
                assert any(map(rivals.includes, tools_of(route, case, only=())))


def test_a_stopped_peers_figures_print_as_bounds():
    route = ROUTES["postgres-parquet"]
    verdict = judge(Target("wall", 1 / 3, only(tools.SLING)), RESULTS)
    text = Report(route, route.cases[0], RESULTS, [verdict]).markdown()
    assert "≥ 45.0 (4.50×)" in text
    assert "≤ 0.222× sling" in text
    assert "not measured: absent" in text
