"""Compares an output with its source by order-independent hashes, which DuckDB computes.

Tools disagree on types: a decimal may arrive as a double or as text. So each column is first
brought to the source's type, and a value that this would change counts as different.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

_EXACT_NUMBERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL")


@dataclass(frozen=True)
class Digest:
    rows: int
    types: Mapping[str, str]
    # For each column, the number of values that are not NULL and the sum of their hashes.
    columns: Mapping[str, tuple[int, int]]
    # The sum of the hashes of whole rows, which changes if values move between rows.
    whole_rows: int


def digest(relation: duckdb.DuckDBPyRelation, types: Mapping[str, str] | None = None) -> Digest:
    """Hashes the columns named in `types` as those types, or else every column as it is."""
    found = dict(zip(relation.columns, map(str, relation.types), strict=True))
    wanted = {name: kind for name, kind in (types or found).items() if name in found}
    if not wanted:
        return Digest(len(relation), found, {}, 0)
    numbers = range(len(wanted))
    per_row = [
        f'"{name}" IS NOT NULL AS v{i}, hash({_as(f'"{name}"', found[name], kind)}) AS h{i}'
        for i, (name, kind) in enumerate(wanted.items())
    ]
    totals = ["count(*)", f"sum(hash({', '.join(f'h{i}' for i in numbers)}))"]
    totals += [f"count_if(v{i}), sum(h{i})" for i in numbers]
    hashed = relation.project(", ".join(per_row))
    rows, whole_rows, *sums = hashed.aggregate(", ".join(totals)).fetchall()[0]
    columns = {name: (sums[2 * i], sums[2 * i + 1]) for i, name in enumerate(wanted)}
    return Digest(rows, found, columns, whole_rows)


def difference(expected: Digest, output: duckdb.DuckDBPyRelation) -> str:
    """Says how the output differs. Returns an empty string if it holds the same values."""
    actual = digest(output, expected.types)
    if actual.rows != expected.rows:
        return f"has {actual.rows:,} rows, not {expected.rows:,}"
    faults = {
        "lacks": [name for name in expected.types if name not in actual.types],
        "adds": [name for name in actual.types if name not in expected.types],
        "changes values of": [n for n, c in actual.columns.items() if c != expected.columns[n]],
    }
    if found := [f"{fault} {', '.join(names)}" for fault, names in faults.items() if names]:
        return "; ".join(found)
    return "" if actual.whole_rows == expected.whole_rows else "moves values between rows"


def _as(column: str, found: str, wanted: str) -> str:
    """Returns SQL for the column as the wanted type. It is NULL where that would lose anything."""
    if wanted == "JSON":
        if found in ("JSON", "VARCHAR"):
            return f"TRY(json({column}))"
        # A struct. In JSON, 1.0 is the same number as 1.
        return (
            rf"regexp_replace(to_json({column}), '(:-?\d+)\.0([,}}])', '\1\2', 'g')"
            if "DOUBLE" in found
            else f"to_json({column})"
        )
    if wanted == "DATE":
        return f"TRY_CAST({column} AS TIMESTAMP)"
    if found == wanted:
        return column
    if wanted == "DOUBLE" and found.startswith("DECIMAL"):
        # DuckDB's direct cast of a long decimal can miss the nearest double.
        return f"{column}::VARCHAR::DOUBLE"
    value = f"TRY_CAST({column} AS {wanted})"
    if not wanted.startswith(_EXACT_NUMBERS):
        return value
    original = column if found.startswith(_EXACT_NUMBERS) else f"TRY_CAST({column} AS DOUBLE)"
    return f"CASE WHEN {value} = {original} THEN {value} END"
