"""Parquet as the command's source and target."""

import datetime
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

# The values that Spark was given, from the file's description. pyarrow wraps the later ones.
SPARK_MICROSECONDS = [
    *(1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000),
    *(None, 9089380393200000000),
]


def round_trip(bowshot, table, *options):
    """Returns the Parquet file as pyarrow reads it, and as bowshot does."""
    pyarrow.feather.write_feather(table, bowshot.folder / "in.arrow", compression="uncompressed")
    bowshot.copy("in.arrow", "out.parquet", *options)
    bowshot.copy("out.parquet", "back.arrow")
    back = pyarrow.feather.read_table(bowshot.folder / "back.arrow")
    return pq.read_table(bowshot.folder / "out.parquet"), back


def test_every_parquet_testing_file_copies_with_equal_values(bowshot, shared_data):
    files = sorted((shared_data / "parquet-testing").glob("*.parquet"))
    assert len(files) > 50
    for file in files:
        if file.name == "int96_from_spark.parquet":
            expected = pa.table({"a": pa.array(SPARK_MICROSECONDS, pa.timestamp("us"))})
        else:
            expected = pq.ParquetFile(file).read()
        for name, read in (
            ("out.parquet", pq.read_table),
            ("out.arrow", pyarrow.feather.read_table),
        ):
            bowshot.copy(file, name)
            actual = read(bowshot.folder / name).cast(expected.schema)
            # Unlike the values themselves, their text is equal for NaN and differs for -0.0.
            same = actual.equals(expected) or repr(actual.to_pylist()) == repr(expected.to_pylist())
            assert same, (file.name, name)


@pytest.mark.parametrize("options", [{}, {"data_page_version": "2.0", "use_dictionary": False}])
def test_a_large_row_group_is_read_in_parts_and_in_order(bowshot, options):
    ids = pa.array(range(500_000))
    sparse = pc.if_else(pc.equal(pc.bit_wise_and(ids, 5), 0), None, ids)
    flags = pc.equal(pc.bit_wise_and(sparse, 2), 0)
    table = pa.table({"id": ids, "sparse": sparse, "text": sparse.cast("string"), "flag": flags})
    pq.write_table(table, bowshot.folder / "in.parquet", **options)
    copy = ("in.parquet", "out.parquet", "--threads", 2, "--memory", "16MiB")
    assert len(bowshot.copy(*copy)["plan"]["splits"]) > 1
    assert pq.read_table(bowshot.folder / "out.parquet").equals(table)


def test_where_prunes_row_groups(bowshot):
    pq.write_table(pa.table({"v": range(1000)}), bowshot.folder / "in.parquet", row_group_size=100)
    plan = bowshot.plan("in.parquet", "out.parquet", "--where", "v between 250 and 260")
    assert len(plan["splits"]) == 1
    assert plan["splits"][0].endswith("row group 2")


def test_intervals_and_labels_come_back_at_any_depth(bowshot):
    kind = pa.month_day_nano_interval()
    value = pa.MonthDayNano([-14, 3, 2**62])
    fields = {
        pa.field("flat", kind, metadata={"bowshot.source_type": "interval"}): value,
        pa.field("list", pa.list_(pa.field("element", kind))): [value, None],
        pa.field("struct", pa.struct([("v", kind)])): {"v": value},
        pa.field("map", pa.map_(pa.string(), kind)): [("k", value)],
    }
    schema = pa.schema(list(fields))
    table = pa.table([pa.array([row, None], field.type) for field, row in fields.items()], schema)
    stored, back = round_trip(bowshot, table)
    assert stored["flat"][0].as_py() == {"months": -14, "days": 3, "nanoseconds": 2**62}
    assert back.equals(table)
    assert back.schema.field("flat").metadata == {b"bowshot.source_type": b"interval"}


def test_types_that_parquet_lacks_are_changed_exactly(bowshot):
    changes = [
        (pa.timestamp("s"), pa.timestamp("ms"), datetime.datetime(1500, 1, 1, 0, 0, 1)),
        (pa.time32("s"), pa.time32("ms"), datetime.time(23, 59, 59)),
        (pa.date64(), pa.date32(), datetime.date(1969, 12, 31)),
        (pa.decimal128(3, -2), pa.decimal128(5, 0), Decimal(-12300)),
        (pa.run_end_encoded(pa.int32(), pa.string()), pa.string(), "x"),
    ]
    table = pa.table({str(old): pa.array([value], old) for old, _, value in changes})
    expected = pa.table({str(old): pa.array([value], new) for old, new, value in changes})
    small = pa.array([Decimal("0.0012")], pa.decimal128(4, 4))
    table = table.append_column("small", small.view(pa.decimal128(2, 4)))
    expected = expected.append_column("small", small)
    assert round_trip(bowshot, table) == (expected, expected)


@pytest.mark.parametrize(
    ("values", "options", "reason"),
    [
        (pa.array([{}], pa.struct([])), [], "Parquet has no type for struct<>"),
        (pa.array([1001], pa.timestamp("us")), ["--timestamp-unit", "ms"], "timestamp[ms]"),
        (pa.array([-(2**62)], pa.timestamp("ms")), ["--timestamp-unit", "int96"], "INT96"),
    ],
)
def test_what_would_not_arrive_exactly_is_refused_by_name(bowshot, values, options, reason):
    pyarrow.feather.write_feather(pa.table({"v": values}), bowshot.folder / "in.arrow")
    message = bowshot.refused("in.arrow", "out.parquet", *options)
    assert 'column "v"' in message
    assert reason in message
    assert not (bowshot.folder / "out.parquet").exists()


def test_t8_int96_keeps_far_dates_and_nanoseconds(bowshot):
    far = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1500, 6, 1, 0, 0, 0, 1)])
    fine = pa.array([[1, None], [-1]], pa.list_(pa.field("element", pa.timestamp("ns"))))
    table = pa.table({"far": far, "fine": fine})
    assert round_trip(bowshot, table, "--timestamp-unit", "int96")[1].equals(table)
    assert pq.read_metadata(bowshot.folder / "out.parquet").schema[0].physical_type == "INT96"

    # Without a stored schema the unit is a guess, which the nanoseconds prove wrong.
    old = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, bowshot.folder / "old.parquet", **old)
    bowshot.copy("old.parquet", "new.parquet")
    assert pq.read_table(bowshot.folder / "new.parquet").equals(table)


def test_decimals_can_be_stored_as_bytes(bowshot):
    table = pa.table({"v": pa.array([Decimal("-1.50")], pa.decimal128(9, 2))})
    assert round_trip(bowshot, table, "--decimal-layout", "fixed") == (table, table)
    column = pq.read_metadata(bowshot.folder / "out.parquet").schema[0]
    assert column.physical_type == "FIXED_LEN_BYTE_ARRAY"


def test_categories_keep_their_order_and_the_unused_ones(bowshot):
    values = pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int32()), ["z", "m", "a"])
    pq.write_table(pa.table({"v": values}), bowshot.folder / "in.parquet")
    bowshot.copy("in.parquet", "out.parquet")
    assert pq.read_table(bowshot.folder / "out.parquet")["v"].chunk(0).equals(values)


@pytest.mark.parametrize("nested", [False, True])
def test_x5_large_strings_behind_keys_take_little_memory(bowshot, nested):
    # 600 MB as Arrow data, from a file of a few kilobytes.
    values = pa.DictionaryArray.from_arrays(pa.array([0] * 600), ["x" * 1_000_000])
    if nested:
        values = pa.ListArray.from_arrays(range(601), values)
    pq.write_table(pa.table({"v": values}), bowshot.folder / "in.parquet", store_schema=False)
    assert bowshot.peak_memory("in.parquet", "out.parquet") < 150e6
    assert pq.read_metadata(bowshot.folder / "out.parquet").num_rows == 600


def test_damaged_input_gets_an_error_that_names_the_file(bowshot, written):
    whole = written["zstd-pages"].read_bytes()
    offset = pq.read_metadata(written["zstd-pages"]).row_group(1).column(4).data_page_offset + 100
    damaged = {
        "empty": b"",
        "cut": whole[: len(whole) // 2],
        "headless": whole[len(whole) // 2 :],
        "noise": random.Random(1).randbytes(1000) + b"\x20\0\0\0PAR1",
        "flipped": whole[:offset] + bytes([whole[offset] ^ 1]) + whole[offset + 1 :],
    }
    for name, data in damaged.items():
        (bowshot.folder / f"{name}.parquet").write_bytes(data)
        assert f"{name}.parquet" in bowshot.refused(f"{name}.parquet", "out.arrow")
        assert not (bowshot.folder / "out.arrow").exists()


def test_text_that_is_not_utf8_is_refused(bowshot):
    halves = pa.array([b"\xc3", b"\xa9"]).view(pa.string())
    pq.write_table(pa.table({"v": halves}), bowshot.folder / "in.parquet")
    assert 'column "v": a text value is not valid UTF-8' in bowshot.refused("in.parquet", "o.arrow")
