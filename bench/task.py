"""What a tool is asked to do. Needs only the standard library, for the peers' scripts read it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

DATABASES = ("postgres", "mysql", "sqlite", "duckdb")
# In place of a table's name, asks for a replication of the whole schema.
EVERY_TABLE = "*"


@dataclass(frozen=True)
class Place:
    # One of DATABASES, a file format, or "memory": an Arrow file that is loaded before timing.
    kind: str
    # A server's URL, or a path. The path of a folder ends in a slash.
    location: str
    table: str

    @property
    def is_database(self) -> bool:
        return self.kind in DATABASES

    @property
    def url(self) -> str:
        return self.location if "://" in self.location else f"{self.kind}://{self.location}"

    @property
    def qualified_table(self) -> str:
        schema = self.location.rpartition("/")[2] if self.kind == "mysql" else "main"
        return f"{'public' if self.kind == 'postgres' else schema}.{self.table}"


@dataclass(frozen=True)
class Task:
    source: Place
    target: Place
    threads: int
    codec: str
    key: tuple[str, ...]
    partition_by: tuple[str, ...]
    # Whether the rows replace those with the same key in a table that exists.
    merge: bool

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> Task:
        fields = json.loads(text)
        places = {end: Place(**fields[end]) for end in ("source", "target")}
        names = {field: tuple(fields[field]) for field in ("key", "partition_by")}
        return Task(**fields | places | names)
