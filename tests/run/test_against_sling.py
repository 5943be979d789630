"""Runs sling_cases.py, servers and all, where loopback is the only network: Sling calls home."""

import subprocess
import sys
from pathlib import Path

import pytest

from bench import sling
from tools.dev.environments import ROOT, conda

ISOLATED = (
    "import sys, pytest; from bench.isolation import isolate; isolate(); sys.exit(pytest.main())"
)


def test_replications_give_what_sling_gives():
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"], check=False).returncode:
        pytest.skip("this system allows no network namespace")
    sling.install()
    conda("postgres")
    conda("mysql")
    cases = Path(__file__).with_name("sling_cases.py")
    subprocess.run([sys.executable, "-c", ISOLATED, "-q", cases], cwd=ROOT, check=True)
