"""Each replication runs in Sling and in bowshot, and both must leave the same tables or files.

What `comparable` forgives is listed in docs/from-sling.md. See test_against_sling.py.
"""

import contextlib
import csv
import gzip
import json
import socket
import subprocess
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, InvalidOperation

import pyarrow.parquet as pq
import pytest

from bench import sling
from tests.support.command import Command
from tools.dev.environments import conda

TABLES = """
create table orders (id integer primary key, "FullName" varchar(40), "ZIP_CODE" varchar(9),
    total decimal(10,2), day date, version integer);
insert into orders values (1, ' Zoë "Z" ', '0042', 19.99, '2024-01-31', 10),
    (2, 'Ann, Lee', null, 0.05, '2024-02-29', 20), (3, 'Bo', '77', null, '2025-02-01', 30);
create table order_lines (id integer, note varchar(9));
insert into order_lines values (1, 'a'), (2, 'b');
create table users (id integer, email varchar(40));
insert into users values (7, 'Seven@Example.com')
"""

CHANGES = """
update orders set "FullName" = 'Anna', version = 40 where id = 2;
insert into orders values (4, 'Di', '1', 4, '2025-03-01', 50)
"""

FILES = {
    "in/My-People.csv": 'Id,First Name,Größe é,2nd,Id\n1,Ann,1.5,NULL,5\n2,"B, o",2.25,007,6\n',
    "in/semi.txt": "1;a;x\n2;-;y\n",
    "parts/a.csv": "n,s\n1,x\n2,y\n",
    "parts/b.csv": "n,s\n3,z\n",
    "in/events.jsonl": '{"id": 1, "user": {"name": "a", "age": 3}}\n'
    '{"id": 2, "user": {"name": "b"}}\n',
}

VOLATILE = ("_sling_loaded_at", "_sling_row_id", "_sling_exec_id")


@dataclass
class Case:
    source: str
    target: str
    streams: dict
    defaults: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    flags: tuple = ()
    twice: bool = False


def orders(source="postgres", target="postgres", twice=False, env=None, **keys):
    return Case(source, target, {"SRC.orders": keys}, env=env or {}, twice=twice)


def cased(casing):
    query = 'select "FullName", "ZIP_CODE", 1 as "unit price", 2 as "2xID" from orders'
    return {"sql": query, "object": f"DST.{casing}", "target_options": {"column_casing": casing}}


MERGE = {"mode": "incremental", "primary_key": ["id"], "update_key": "version"}
CASES = {
    "postgres to postgres": orders(),
    "postgres to mysql": orders(target="mysql"),
    "postgres to sqlite": orders(target="sqlite"),
    "mysql to postgres": orders(source="mysql"),
    "sqlite to postgres": orders(source="sqlite", select=["id", "FullName", "total"]),
    "wildcard with a disabled stream": Case(
        "postgres", "postgres", {"SRC.*": None, "SRC.users": {"disabled": True}}
    ),
    "wildcard with an entry of its own": Case(
        "mysql", "sqlite", {"SRC.order_*": None, "SRC.users": {"object": "DST.people"}}
    ),
    "variables in the object": Case(
        "postgres",
        "postgres",
        {"SRC.users": {"object": "DST.{P}_{source_name}_{stream_schema}_{stream_table_upper}"}}
        | {"SRC.orders": {"object": "DST.{stream_name}_{YYYY}"}}
        | {"SRC.order_lines": {"object": "DST.LINES"}},
        env={"P": "raw"},
    ),
    "streams by tag": Case(
        "postgres",
        "postgres",
        {"SRC.users": {"tags": ["daily"]}, "SRC.orders": None},
        flags=("--streams", "tag:daily"),
    ),
    "select and where": orders(select=["version", "id"], where="version > 10"),
    "select with an exclusion": orders(select=["-total", "-day"]),
    "limit": Case(
        "postgres",
        "postgres",
        {"top": {"sql": "select id from orders order by id", "object": "DST.top"}},
        flags=("--limit", "2"),
    ),
    "columns": orders(columns={"id": "string", "version": "decimal(6,1)"}),
    "transforms by column": orders(transforms={"FullName": ["trim_space", "replace_accents"]}),
    "transforms for all": Case("postgres", "postgres", {"SRC.users": {"transforms": ["hash_md5"]}}),
    "column casing": Case(
        "postgres",
        "postgres",
        {casing: cased(casing) for casing in ("source", "target", "snake", "upper", "lower")},
    ),
    "truncate": orders(mode="truncate", twice=True),
    "snapshot": orders(mode="snapshot", select=["id", "version"], twice=True),
    "merge by both keys": orders(**MERGE, twice=True),
    "merge into mysql": orders(target="mysql", **MERGE, twice=True),
    "merge by primary key": orders(target="sqlite", primary_key="id", twice=True),
    "append by update key": orders(mode="incremental", update_key="version", twice=True),
    "backfill": orders(**MERGE | {"mode": "backfill"}, source_options={"range": "20,30"}),
    "incremental condition in sql": orders(
        **MERGE, sql="select id, version from orders where {incremental_where_cond}", twice=True
    ),
    "incremental value in sql": orders(
        mode="incremental",
        update_key="version",
        sql="select id, version from orders where version > coalesce({incremental_value}, 10)",
        twice=True,
    ),
    "pre and post sql": orders(
        target_options={
            "pre_sql": "create table before_it as select 1 as n",
            "post_sql": "create table after_it as select count(*) as n from {object_name}",
            "table_keys": {"primary": ["id"], "index": ["version"]},
        }
    ),
    "csv with sling's names": Case(
        "file", "postgres", {"in/My-People.csv": {"object": "DST.{stream_file_name}"}}
    ),
    "csv options": Case(
        "file",
        "sqlite",
        {"in/semi.txt": {"object": "DST.semi"}},
        defaults={"source_options": {"header": False, "delimiter": ";", "null_if": "-"}},
    ),
    "files as one stream, with metadata": Case(
        "file",
        "postgres",
        {"parts/*.csv": {"object": "DST.parts"}},
        env={"SLING_ROW_NUM_COLUMN": True, "SLING_ROW_ID_COLUMN": True},
    ),
    "files as a stream each": Case(
        "file",
        "mysql",
        {"parts/*.csv": {"object": "DST.{stream_file_name}"}},
        env={"SLING_LOADED_AT_COLUMN": False},
    ),
    "json whole and flat": Case(
        "file",
        "postgres",
        {"in/events.jsonl": {"object": "DST.whole"}}
        | {"./in/events.jsonl": {"object": "DST.flat", "source_options": {"flatten": True}}},
    ),
    "to csv files": Case(
        "postgres",
        "file",
        {"SRC.order*": {"object": "out/{stream_schema}/{stream_table}.csv"}}
        | {"SRC.users": {"object": "out/u.csv", "target_options": {"compression": "gzip"}}},
    ),
    "to parts": orders(target="file", object="out/o", target_options={"file_max_rows": 2}),
    "to json lines": orders(source="mysql", target="file", object="out/o.jsonl"),
    "to parquet": orders(target="file", object="out/o.parquet"),
}


def comparable(name, value):
    if name in VOLATILE:
        return value is not None
    if value in (None, ""):
        return None
    if isinstance(value, str) and value.startswith("{"):
        value = json.loads(value)
    if isinstance(value, dict):
        return json.dumps(value, sort_keys=True)
    with contextlib.suppress(ValueError):
        if isinstance(value, date) or str(value).count("-") == 2:
            return datetime.fromisoformat(str(value)[:19])
    with contextlib.suppress(InvalidOperation):
        if not str(value).startswith("00"):
            return Decimal(str(value)).normalize()
    return value


def table_of(records):
    rows = [sorted((name, comparable(name, v)) for name, v in row.items()) for row in records]
    return sorted(rows, key=repr)


def contents(database):
    found = {}
    for table in database.tables():
        names = list(database.types(table if database.kind != "postgres" else f'"{table}"'))
        rows = database.rows(f'select * from "{table}"')
        found[table] = table_of(dict(zip(names, row, strict=True)) for row in rows)
    return found


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


def files(folder):
    paths = [path for path in folder.glob("out/**/[!_.]*") if path.is_file()]
    return {str(path.relative_to(folder)): table_of(read(path)) for path in paths}


def schema(database):
    return {"postgres": "public", "sqlite": "main"}.get(database.kind) or database.name


def url(database):
    return database.url + ("?sslmode=disable" if database.kind == "postgres" else "")


def run_sling(folder, arguments, env):
    path = f"{conda('mysql') / 'bin'}:/usr/bin:/bin"
    env = sling.environment(folder) | env | {"PATH": path}
    done = subprocess.run(
        [sling.install(), *arguments], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def run_bowshot(folder, arguments, env):
    Command(folder).run(*arguments, env=env)


def prepare(case, folder, source, target):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    replication = {
        "source": "SOURCE" if source else "LOCAL",
        "target": "TARGET" if target else "LOCAL",
        "defaults": {"object": "DST.{stream_table}"} | case.defaults,
        "env": case.env,
        "streams": case.streams,
    }
    text = json.dumps(replication)
    for mark, database in (("SRC.", source), ("DST.", target)):
        text = text.replace(mark, f"{schema(database)}.") if database else text
    (folder / "r.yaml").write_text(text)
    return {name: url(end) for name, end in (("SOURCE", source), ("TARGET", target)) if end}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_same_result(case, open_database, tmp_path):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    source = open_database(case.source) if case.source != "file" else None
    if source:
        source.execute(TABLES)
    runs = []
    for tool in (run_sling, run_bowshot):
        target = open_database(case.target) if case.target != "file" else None
        folder = tmp_path / tool.__name__
        runs.append((tool, folder, target, prepare(case, folder, source, target)))
    for round_number in range(1 + case.twice):
        if round_number == 1:
            source.execute(CHANGES)
        for tool, folder, _, env in runs:
            tool(folder, ["run", "-r", "r.yaml", *case.flags], env)

    slings, ours = (contents(target) if target else files(folder) for _, folder, target, _ in runs)
    assert any(slings.values())
    assert ours == slings
