"""Times bowshot beside its peers. See docs/benchmarks.md."""

# First, since it needs the toolchain's C++ library, and a wheel would load the system's older one.
import sqlite3  # noqa: F401
