import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = {"id": [1, 2, 3], "s": ["a", "", None], "f": [0.5, float("nan"), -1.0], "l": [[1], [], None]}


@pytest.mark.parametrize(
    ("change", "columns"),
    [
        (lambda rows: {name: values[::-1] for name, values in rows.items()}, []),
        (lambda rows: rows | {"id": pa.array(rows["id"], pa.int8()), "more": [0, 0, 0]}, []),
        (lambda rows: rows | {"s": ["a", None, None]}, ["s"]),
        (lambda rows: rows | {"f": [0.5, 0.0, -1.0], "l": [[], [1, 1], None]}, ["f", "l"]),
        (lambda rows: rows | {"id": ["1", "2", "three"]}, ["id"]),
        (lambda rows: rows | {"id": [2, 1, 3]}, [None]),
        (lambda rows: {name: values * 2 for name, values in rows.items()}, [None]),
        (lambda rows: {"id": rows["id"], "f": rows["f"], "l": rows["l"]}, ["s"]),
    ],
)
def test_it_names_what_differs(bowshot, tmp_path, change, columns):
    pq.write_table(pa.table(ROWS), tmp_path / "a.parquet")
    pq.write_table(pa.table(change(ROWS)), tmp_path / "b.parquet", row_group_size=2)
    done = bowshot.run("verify", "a.parquet", "b.parquet", "--json", code=1 if columns else 0)
    assert [d["column"] for d in json.loads(done.stdout)["differences"]] == columns


@pytest.mark.parametrize("target", ["t.csv", "t.jsonl", "t.parquet", "t.db", "t.duckdb", "mysql"])
def test_a_copy_equals_its_source_in_any_target(bowshot, pg, open_database, target):
    pg.execute(
        """create table t as select g as id, g % 2 = 0 as b, (g / 7.0)::numeric(12,4) as d,
           '00' || g as s, timestamptz '2024-01-01' + g * interval '1.5 s' as at,
           jsonb_build_object('b', g, 'a', 1.50) as j, md5(g::text)::uuid as u,
           '\\x00ff'::bytea as raw, array[g, null] as l from generate_series(1, 50) g"""
    )
    target = open_database(target).url if target == "mysql" else target
    assert bowshot.copy(pg.url, target, "--table", "t", "--verify")["counts"]["rows verified"] == 50
    bowshot.run("verify", pg.url, target, "--table", "t")
    pg.execute("""update t set j = j || '{"a": 1.51}' where id = 7""")
    assert (
        b'"j": values differ'
        in bowshot.run("verify", pg.url, target, "--table", "t", code=1).stdout
    )
