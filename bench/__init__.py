"""Times bowshot beside its peers. See docs/benchmarks.md."""
