"""Builds the libFuzzer targets of tests/fuzz with clang, and runs them."""

from __future__ import annotations

import os
import subprocess

from tools.dev.build import build
from tools.dev.environments import HOME, ROOT, conda

SOURCES = ROOT / "tests" / "fuzz"
TARGETS = sorted(source.stem.removesuffix("_fuzz") for source in SOURCES.glob("*_fuzz.cc"))


def fuzz(target: str | None, seconds: int) -> bool:
    """Runs one target, or each in turn, for `seconds`. Returns whether none found a fault."""
    targets = [target] if target else TARGETS
    clang = conda("lint") / "bin"
    os.environ["BOWSHOT_CLANG"] = str(clang / "clang++-22")
    os.environ["BOWSHOT_CLANG_FLAGS"] = _library_flags()
    folder = build("fuzz", [f"{name}_fuzz" for name in targets])
    symbolizer = f"allow_addr2line=1:external_symbolizer_path={clang / 'addr2line'}"
    environment = {**os.environ, "ASAN_OPTIONS": symbolizer, "UBSAN_OPTIONS": "print_stacktrace=1"}

    failed = []
    for name in targets:
        command = [str(folder / "tests" / "fuzz" / f"{name}_fuzz"), *_arguments(name, seconds)]
        if subprocess.run(command, check=False, env=environment).returncode != 0:
            failed.append(name)
    print(f"Faults found by: {', '.join(failed)}" if failed else "No faults found")
    return not failed


def _library_flags() -> str:
    """Has clang compile against the C and C++ libraries that Arrow is used with."""
    prefix = conda("build")
    sysroot = subprocess.check_output([prefix / "bin/g++", "-print-sysroot"], text=True).strip()
    return f"--no-default-config --gcc-toolchain={prefix} --sysroot={sysroot}"


def _arguments(target: str, seconds: int) -> list[str]:
    """The corpus outlives the run, so that the next one starts where this one ended."""
    home = HOME / "fuzz" / target
    corpus = home / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(_seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    return [
        f"-max_total_time={seconds}",
        f"-artifact_prefix={home}/",
        "-timeout=10",
        "-verbosity=0",
        "-print_funcs=0",
        "-print_final_stats=1",
        str(corpus),
    ]


def _seeds(target: str) -> list[bytes]:
    """Each line of NAME.seeds is one input, with the escapes of a Python bytes literal."""
    lines = (SOURCES / f"{target}.seeds").read_bytes().splitlines()
    return [line.decode("unicode_escape").encode("latin-1") for line in lines]
