"""What bowshot writes, as pyarrow, DuckDB, Polars and parquet-java read it."""

import math

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="module")
def reference(corpus, tmp_path_factory):
    """The corpus as pyarrow writes it, so that each reader's own conversions cancel out."""
    path = tmp_path_factory.mktemp("reference") / "pyarrow.parquet"
    pq.write_table(corpus, path, store_decimal_as_integer=True)
    return path


def test_pyarrow_reads_the_same_table(corpus, written):
    def plain(table):
        return table.set_column(21, "category", table["category"].cast(pa.string()))

    for path in written.values():
        table = pq.read_table(path, page_checksum_verification=True)
        assert table.schema == corpus.schema
        assert plain(table).equals(plain(corpus)), path


def test_duckdb_and_polars_read_the_same_rows(written, reference):
    def by_duckdb(path):
        return duckdb.sql(f"from '{path}'").to_arrow_table()

    def by_polars(path):
        return pl.read_parquet(path).with_columns(pl.col("category").cast(pl.String))

    for read in (by_duckdb, by_polars):
        expected = read(reference)
        for path in written.values():
            assert read(path).equals(expected), (read.__name__, path)


def test_parquet_java_reads_the_same_rows_and_skips_by_our_indexes(
    corpus, written, reference, parquet_java
):
    indexed = written["zstd-pages"]
    wanted = corpus["sorted"][7777].as_py()
    expected, *files, by_pages, by_bloom_filter = parquet_java(
        [
            (reference,),
            *((path,) for path in written.values()),
            (indexed, "sorted", wanted),
            (indexed, "unique", "8-is-within-the-bounds"),
        ]
    )
    assert len(expected) == corpus.num_rows
    for name, rows in zip(written, files, strict=True):
        assert rows == expected, name
    assert expected[7777] in by_pages
    assert len(by_pages) < 20
    assert by_bloom_filter == []


@pytest.mark.parametrize(
    "condition",
    [
        "id = 7777",
        "id < 10 or id >= 8990",
        "unsigned > 9223372036854775807",
        "price < -39.5",
        "huge >= 0",
        "day between '2000-02-01' and '2000-02-03'",
        "moment > '2020-01-01 00:00:00'",
        "word = 'é'",
        "sorted >= '08990'",
        "late is not null",
        "late is null",
        "nothing = 1",
        '"double" > 3',
    ],
)
def test_a_filtered_read_returns_what_a_full_scan_does(bowshot, written, condition):
    path = written["zstd-pages"]
    database = duckdb.connect()
    database.sql(f"create table scanned as from '{path}'")
    expected = database.sql(f"select id from scanned where {condition}").fetchall()
    assert database.sql(f"select id from '{path}' where {condition}").fetchall() == expected
    bowshot.copy(path, "out.parquet", "--where", condition, "--select", "id")
    assert database.sql(f"from '{bowshot.folder}/out.parquet'").fetchall() == expected


def test_no_reader_loses_a_nan_or_a_zero_to_our_statistics(bowshot):
    values = [1.0, math.nan, 0.0, 0.0, -0.0, -0.0]
    pq.write_table(pa.table({"v": values}), bowshot.folder / "in.parquet")
    bowshot.copy("in.parquet", "out.parquet", "--row-group-rows", 2)
    out = bowshot.folder / "out.parquet"
    assert duckdb.sql(f"select count(*) from '{out}' where v > 5").fetchall() == [(1,)]
    assert pl.scan_parquet(out).filter(pl.col("v") > 5).collect().height == 1
    for group in (1, 2):
        bounds = pq.read_metadata(out).row_group(group).column(0).statistics
        assert (repr(bounds.min), repr(bounds.max)) == ("-0.0", "0.0")


def test_options_shape_the_file(written):
    def chunks(name):
        group = pq.read_metadata(written[name]).row_group(0)
        return [group.column(i) for i in range(group.num_columns)]

    def encodings(name):
        return {encoding for chunk in chunks(name) for encoding in chunk.encodings}

    deltas = {"DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY"}
    assert encodings("default") == {"PLAIN", "RLE", "RLE_DICTIONARY"} | deltas
    assert encodings("gzip-compat") == {"PLAIN", "RLE", "PLAIN_DICTIONARY"}
    assert encodings("lz4-plain") == {"PLAIN", "RLE"} | deltas
    codecs = [chunks(name)[0].compression for name in written]
    assert codecs == ["SNAPPY", "ZSTD", "GZIP", "LZ4", "UNCOMPRESSED"]
    assert all(chunk.has_column_index and chunk.has_offset_index for chunk in chunks("default"))
    assert pq.read_metadata(written["zstd-pages"]).row_group(0).num_rows == 5000
