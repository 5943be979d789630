"""Incremental loads into a folder."""

import collections
import datetime
import random

import pyarrow as pa
import pytest

from tests.support.files import column, parts, read, tree, write

INCREMENTAL = ["--mode", "incremental", "--update-key", "at"]


def test_I1_I2_I4_I7_from_postgres(bowshot, tmp_path, pg):
    def load():
        bowshot.copy(pg.url, "out/", "--table", "t", *INCREMENTAL)
        return sorted(column(tmp_path / "out", "id"))

    pg.execute("create table t(id int, at timestamp)")
    assert load() == []
    pg.execute("insert into t values (1, '2025-01-01 00:00:00.0009')")
    assert load() == [1]
    before = tree(tmp_path / "out")
    assert load() == [1]
    assert tree(tmp_path / "out") == before
    pg.execute("insert into t values (2, '2025-01-01 00:00:00.0009'), (3, null)")
    assert load() == [1, 2, 3]
    assert load() == [1, 2, 3]


@pytest.mark.parametrize(
    ("seed", "options"),
    [(1, []), (2, ["--format", "csv"]), (3, ["--partition-by", "at", "--verify"])],
)
def test_every_row_arrives_once_whatever_happens_between_loads(bowshot, tmp_path, seed, options):
    rng = random.Random(seed)
    rows, now = [], 8
    schema = pa.schema({"at": pa.int32(), "v": pa.string()})
    for step in range(10):
        for _ in range(rng.randrange(5)):
            now += rng.random() < 0.2
            rows.append({"at": rng.choice([now, now, None]), "v": rng.choice(["1.50", "b", None])})
        write(tmp_path / "in.parquet", pa.Table.from_pylist(rng.sample(rows, len(rows)), schema))
        if step % 4 == 3:
            (tmp_path / "out/.bowshot-state").unlink(missing_ok=True)
        mode = ["--mode", "full-refresh"] if step == 5 else INCREMENTAL
        bowshot.copy("in.parquet", "out/", *mode, *options)
        arrived = read(bowshot, "out", "--columns", "at:int,v:text").select(["at", "v"]).to_pylist()
        assert collections.Counter(map(str, arrived)) == collections.Counter(map(str, rows))


def test_ties_are_known_after_the_source_changes_shape(bowshot, tmp_path):
    for text in [
        "id,at,price\n1,5,2\n",
        "id,at,price\n1,5,2\n2,5,2.5\n",  # A type widens.
        "extra,id,at,price\nx,1,5,2\nx,2,5,2.5\nx,3,5,1\n",
        "id,at\n1,5\n2,5\n3,5\n4,5\n",
        "id,at\n1,5\n2,5\n3,5\n4,5\n5,5.5\n",
    ]:
        (tmp_path / "in.csv").write_text(text)
        bowshot.copy("in.csv", "out/", *INCREMENTAL)
    assert column(tmp_path / "out", "id") == [1, 2, 3, 4, 5]


def test_the_state_outlives_parts_that_were_moved_away(bowshot, tmp_path):
    day = datetime.date(2024, 1, 1)
    write(tmp_path / "in.parquet", id=[1], at=[day])
    bowshot.copy("in.parquet", "out/", *INCREMENTAL)
    parts(tmp_path / "out")[0].unlink()
    write(tmp_path / "in.parquet", id=[1, 2], at=[day, day])
    assert bowshot.copy("in.parquet", "out/", *INCREMENTAL)["counts"]["rows already present"] == 1
    assert column(tmp_path / "out", "id") == [2]

    (tmp_path / "out/.bowshot-state").write_text("damaged")
    assert ".bowshot-state: the state is damaged" in bowshot.refused(
        "in.parquet", "out/", *INCREMENTAL
    )
