"""The commands of `./dev`."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path

from tools.dev.build import PRESETS, build
from tools.dev.environments import ROOT, venv
from tools.dev.fuzz import TARGETS, fuzz
from tools.dev.lint import lint


def main() -> int:
    parser = _parser()
    args, rest = parser.parse_known_args()
    if rest and args.command not in ("test", "bench"):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        if args.command == "build":
            build(args.preset, args.targets or ["bowshot"])
        elif args.command == "demo":
            _run(build() / "bowshot", "demo")
        elif args.command == "test":
            _test(args.preset, rest)
        elif args.command == "lint":
            return 0 if lint(args.paths, args.fix) else 1
        elif args.command == "fuzz":
            return 0 if fuzz(args.target, args.seconds) else 1
        else:
            build(targets=["bowshot", "bench_tools"])
            _run(venv("test") / "bin/python", "-m", "bench", *rest)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev", description="Each command installs what it needs under .dev/."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    building = commands.add_parser("build", help="build build/release/bowshot")
    building.add_argument("targets", nargs="*", help="CMake targets instead of the command")
    commands.add_parser("demo", help="build, then move sample data to Parquet and back")
    testing = commands.add_parser("test", help="run the tests; other arguments go to pytest")
    for command in (building, testing):
        command.add_argument("--preset", choices=PRESETS, default="release")
    linting = commands.add_parser("lint", help="run clang-format, clang-tidy, ruff and mypy")
    linting.add_argument("paths", nargs="*", help="check only these files and folders")
    linting.add_argument("--fix", action="store_true", help="format the files first")
    fuzzing = commands.add_parser("fuzz", help="run the libFuzzer targets under ASan and UBSan")
    fuzzing.add_argument("target", nargs="?", choices=TARGETS, help="only this one")
    fuzzing.add_argument("--seconds", type=int, default=20, help="for each target")
    commands.add_parser("bench", add_help=False, help="time bowshot beside its peers")
    return parser


def _test(preset: str, arguments: list[str]) -> None:
    folder = build(preset, ["all"])
    os.environ["BOWSHOT_BUILD"] = str(folder)
    _run(venv("test") / "bin/python", "-m", "pytest", *(arguments or ["--numprocesses=auto"]))


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)
