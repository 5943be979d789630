"""`./dev bench`: times bowshot beside its peers, and fails if it misses a target."""

from __future__ import annotations

import argparse
import dataclasses
import fcntl
import json
import signal
import sys
from pathlib import Path

from bench import ingest, sling
from bench.data import CACHE, remove
from bench.isolation import isolate
from bench.report import JSON_VERSION, Report, machine
from bench.results import judge, passed
from bench.routes import ROUTES, Case, Route
from bench.runner import SCRATCH, Runner, tools_of
from bench.stores.base import Servers
from bench.tools import SLING, Tool
from tools.dev.environments import ROOT, conda, venv

Plan = list[tuple[Route, Case, list[Tool]]]


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    with_ingest = ingest.NAME in (args.routes or [ingest.NAME]) and not (args.table or args.only)
    others = [name for name in args.routes if name != ingest.NAME]
    plan = _plan(others, args, parser) if others or not args.routes else []
    _install(plan)
    if with_ingest:
        venv("ingest")
    isolate()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock, Servers() as servers:
        # Two sessions would share the servers' data, and disturb each other's timings.
        fcntl.flock(lock, fcntl.LOCK_EX)
        servers.callback(remove, SCRATCH)
        runner = Runner(servers, args.runs, args.patient)
        if args.prepare:
            for route, case, tools in plan:
                runner.prepare(route, case, tools)
            return 0
        code = _run(runner, plan, args.json)
        return 1 if with_ingest and not ingest.run(args.runs) else code


def _parser() -> argparse.ArgumentParser:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times bowshot beside its peers, and fails if it misses a target.",
        epilog=f"routes: {', '.join([*ROUTES, ingest.NAME])}",
    )
    add = parser.add_argument
    add("routes", nargs="*", metavar="ROUTE", help="default: all")
    add("--table", type=names, default=[], metavar="TABLE,...", help="only these tables")
    add("--only", type=names, default=[], metavar="TOOL,...", help="such as bowshot,floor,duckdb")
    add("--codec", choices=("snappy", "zstd"), help="only the cases with this codec")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--scale", type=float, default=1, help="multiply every table's rows")
    size.add_argument("--rows", type=int, help="give every table this many rows")
    add("--runs", type=int, default=3, help="the most runs of each tool (default: 3)")
    add("--patient", action="store_true", help="let slow peers run to the end")
    add("--prepare", action="store_true", help="install the peers and make the data, then stop")
    default = ROOT / "build" / "bench.json"
    add("--json", type=Path, default=default, metavar="FILE", help="default: build/bench.json")
    return parser


def _plan(names: list[str], args: argparse.Namespace, parser: argparse.ArgumentParser) -> Plan:
    groups = {route.group for route in ROUTES.values() if route.group}
    if unknown := set(names) - set(ROUTES) - groups:
        parser.error(f"no route {', '.join(unknown)}; choose from {', '.join(ROUTES)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    plan = [
        (route, dataclasses.replace(case, rows=args.rows or round(case.rows * args.scale)), tools)
        for name in names or ROUTES
        for route in ROUTES.values()
        if name in (route.name, route.group)
        for case in route.cases
        if case.table in (args.table or [case.table]) and args.codec in (None, case.codec)
        if (tools := tools_of(route, case, args.only))
    ]
    chosen = {name for _, case, tools in plan for name in (case.table, *(t.name for t in tools))}
    if unknown := {*args.table, *args.only} - chosen:
        parser.error(f"these routes have no {', '.join(unknown)}")
    if not plan or min(case.rows for _, case, _ in plan) < 1000:
        parser.error("that leaves no case, or a table of under 1,000 rows")
    return plan


def _install(plan: Plan) -> None:
    servers = {end.environment for route, _, _ in plan for end in (route.source, route.target)}
    for name in sorted(servers - {""}):
        conda(name)
    peers = {tool.environment for _, _, tools in plan for tool in tools}
    for name in sorted({"bench-data", "bench-duckdb", *peers} - {""}):
        venv(name)
    if SLING.environment in peers:
        sling.install()


def _run(runner: Runner, plan: Plan, json_path: Path) -> int:
    print(f"Measured on {machine()}.\n", flush=True)
    reports = []
    for route, case, tools in plan:
        results = runner.run(route, case, tools)
        reports.append(Report(route, case, results, [judge(t, results) for t in case.targets]))
        for result in results:
            if result.error:
                print(f"{result.tool.name} failed: {result.error}\n", file=sys.stderr)
        print(reports[-1].markdown(), flush=True)
        cases = [report.json() for report in reports]
        document = {"version": JSON_VERSION, "machine": machine(), "cases": cases}
        json_path.write_text(json.dumps(document, indent=2) + "\n")
    failed = [report for report in reports if not passed(report.results, report.verdicts)]
    for report in failed:
        print(f"Did not pass: {report.title}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
