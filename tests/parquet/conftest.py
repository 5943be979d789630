"""One fixed table with every kind of column, written once under each set of options."""

import datetime
import json
import os
import random
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pytest

from tests.support.command import Command
from tools.dev.environments import conda, provide

JAVA = Path(__file__).parent / "java"
SYSTEM_TRUST = Path("/etc/ssl/certs/java/cacerts")
ROWS = 9000
VARIANTS = {
    "default": [],
    "zstd-pages": [
        *("--compression", "zstd", "--page-size", "4kB", "--row-group-rows", "5000"),
        *("--page-checksums", "--bloom-filter", "id,unique,sorted"),
    ],
    "gzip-compat": ["--compression", "gzip", "--parquet-profile", "compat"],
    "lz4-plain": ["--compression", "lz4", "--dictionary", "off"],
    "none": ["--compression", "none"],
}


def make_corpus():
    draw = random.Random(1)

    def column(kind, value, nulls=0.1):
        return pa.array([None if draw.random() < nulls else value(i) for i in range(ROWS)], kind)

    def some(value):
        return [None if draw.random() < 0.1 else value() for _ in range(draw.randrange(4))]

    def word():
        return draw.choice(["", "a", "b\0c", "é", "東京", "DELIVER IN PERSON"])

    point = pa.struct([("x", pa.int64()), ("tags", pa.list_(pa.string()))])
    epoch = datetime.datetime(2000, 1, 1)
    return pa.table(
        {
            "id": column(pa.int64(), lambda i: i, nulls=0),
            "flag": column(pa.bool_(), lambda i: draw.random() < 0.3),
            "tiny": column(pa.int8(), lambda i: draw.randrange(-128, 128)),
            "extremes": column(pa.int32(), lambda i: draw.choice([-(2**31) + i, 2**31 - 1 - i])),
            "wide": column(pa.int64(), lambda i: draw.randrange(-(2**50), 2**50)),
            "unsigned": column(pa.uint64(), lambda i: 2**63 - 4000 + i),
            "changing": column(pa.int64(), lambda i: i % 7 if i < 2000 else draw.getrandbits(40)),
            "single": column(pa.float32(), lambda i: i % 100 / 4),
            "double": column(pa.float64(), lambda i: draw.gauss(0, 1)),
            "price": column(pa.decimal128(9, 2), lambda i: Decimal(i - 4000).scaleb(-2)),
            "huge": column(pa.decimal128(38, 0), lambda i: Decimal((i - 4000) * 10**33 + i)),
            "day": column(pa.date32(), lambda i: epoch.date() + datetime.timedelta(i // 30)),
            "moment": column(pa.timestamp("us"), lambda i: epoch + datetime.timedelta(i, i, i)),
            "word": column(pa.string(), lambda i: word()),
            "unique": column(pa.string(), lambda i: f"{draw.getrandbits(40):x}"),
            "sorted": column(pa.string(), lambda i: f"{i:05}" + "é" * 200, nulls=0),
            "late": pa.array([None] * 6000 + ["late"] * (ROWS - 6000)),
            "nothing": pa.nulls(ROWS, pa.int32()),
            "blob": column(pa.binary(), lambda i: draw.randbytes(draw.randrange(20))),
            "uuid": column(pa.uuid(), lambda i: uuid.UUID(int=draw.getrandbits(128)).bytes),
            "json": column(pa.string(), lambda i: json.dumps({"i": i})).cast(pa.json_()),
            "category": column(pa.string(), lambda i: word()).dictionary_encode(),
            "lists": column(
                pa.list_(pa.list_(pa.int32())), lambda i: some(lambda: some(lambda: i))
            ),
            "points": column(pa.list_(point), lambda i: some(lambda: {"x": i, "tags": some(word)})),
            "map": column(
                pa.map_(pa.string(), pa.int64()), lambda i: [("a", i), ("b", None)][: i % 3]
            ),
        }
    )


@pytest.fixture(scope="session")
def corpus():
    return make_corpus()


@pytest.fixture(scope="session")
def written(corpus, tmp_path_factory):
    """The corpus as bowshot writes it, by the name of the variant."""
    folder = tmp_path_factory.mktemp("corpus")
    pyarrow.feather.write_feather(corpus, folder / "in.arrow", compression="uncompressed")
    for name, options in VARIANTS.items():
        Command(folder).copy("in.arrow", f"{name}.parquet", *options)
    return {name: folder / f"{name}.parquet" for name in VARIANTS}


@pytest.fixture(scope="session")
def parquet_java(tmp_path_factory):
    """Calls PrintRows.java with a list of its arguments' parts, and returns the rows of each."""
    tools = conda("java")
    java_home = tools / "lib/jvm"

    def fetch(pom, prefix):
        # conda's Java knows only the public authorities; the system may trust more, as for a proxy.
        trust = [f"-Djavax.net.ssl.trustStore={SYSTEM_TRUST}"] if SYSTEM_TRUST.exists() else []
        subprocess.run(
            [
                *(tools / "bin/mvn", "--quiet", "--batch-mode", "--file", pom),
                f"-Dmaven.repo.local={prefix / 'repository'}",
                f"-DoutputDirectory={prefix / 'jars'}",
                *trust,
                "dependency:copy-dependencies",
            ],
            check=True,
            env=os.environ | {"JAVA_HOME": str(java_home)},
        )

    folder = tmp_path_factory.mktemp("java")
    classes = f"{provide('parquet-java', JAVA / 'pom.xml', fetch)}/jars/*:{folder}"
    javac = [java_home / "bin/javac", "-Xlint:all", "-Werror", "-cp", classes, "-d", folder]
    subprocess.run([*javac, JAVA / "PrintRows.java"], check=True)

    def read(requests):
        outputs = [folder / f"{i}.jsonl" for i in range(len(requests))]
        arguments = [
            ",".join(map(str, [file, output, *condition]))
            for (file, *condition), output in zip(requests, outputs, strict=True)
        ]
        java = [java_home / "bin/java", "-XX:TieredStopAtLevel=1", "-cp", classes]
        subprocess.run([*java, "PrintRows", *arguments], check=True)
        return [list(map(json.loads, output.read_text().splitlines())) for output in outputs]

    return read
