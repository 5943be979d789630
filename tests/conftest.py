"""Makes the fixtures of every module in support/ available to all tests."""

import sqlite3  # noqa: F401  Before any wheel: see bench/__init__.py.
from pathlib import Path

pytest_plugins = [
    f"tests.support.{module.stem}"
    for module in sorted((Path(__file__).parent / "support").glob("*.py"))
]
