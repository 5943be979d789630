"""Arrow IPC as the command's source and target."""

import pyarrow as pa
import pyarrow.feather
import pytest

TABLE = pa.table({"id": [1, 2, None], "text": ["a", None, "é"]})


def as_stream(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("codec", ["none", "zstd", "lz4"])
def test_a_file_keeps_every_value_and_expands_dictionaries(bowshot, corpus, codec):
    pyarrow.feather.write_feather(corpus, bowshot.folder / "in.arrow", chunksize=1000)
    bowshot.copy("in.arrow", "out.arrow", "--compression", codec)
    table = pa.ipc.open_file(bowshot.folder / "out.arrow").read_all()
    assert table.equals(corpus.set_column(21, "category", corpus["category"].cast(pa.string())))


def test_splits_arrive_in_order(bowshot):
    table = pa.table({"id": pa.arange(0, 4_000_000)})
    pyarrow.feather.write_feather(table, bowshot.folder / "in.arrow", compression="uncompressed")
    report = bowshot.copy("in.arrow", "out.arrow", "--threads", 2, "--memory", "16MiB")
    assert len(report["plan"]["splits"]) > 4
    assert pyarrow.feather.read_table(bowshot.folder / "out.arrow").equals(table)


def test_views_are_written_once(bowshot):
    table = pa.table({"v": pa.array([f"{i:0100}" for i in range(100_000)], pa.string_view())})
    pyarrow.feather.write_feather(table, bowshot.folder / "in.arrow", compression="uncompressed")
    bowshot.copy("in.arrow", "out.arrow")
    assert (bowshot.folder / "out.arrow").stat().st_size < 11e6
    written = pyarrow.feather.read_table(bowshot.folder / "out.arrow")
    assert written["v"].equals(table["v"].cast(pa.string()))


def test_x5_large_strings_behind_keys_take_little_memory(bowshot):
    values = pa.DictionaryArray.from_arrays(pa.array([0] * 400), ["x" * 1_000_000])
    pyarrow.feather.write_feather(pa.table({"v": values}), bowshot.folder / "in.arrow")
    assert bowshot.peak_memory("in.arrow", "out.arrow", "--compression", "zstd") < 150e6


def test_a_pipe_carries_the_stream_format(bowshot):
    formats = ("--source-format", "arrow", "--format", "arrow")
    result = bowshot.run("copy", "-", "-", *formats, "--select", "text", stdin=as_stream(TABLE))
    assert pa.ipc.open_stream(result.stdout).read_all().equals(TABLE.select(["text"]))


def test_damaged_input_gets_an_error_that_names_the_file(bowshot):
    stream = as_stream(TABLE)
    pyarrow.feather.write_feather(TABLE, bowshot.folder / "whole.arrow")
    offsets = pa.py_buffer(b"\0\0\0\0\xff\xff\0\0\1\0\0\0")
    wild = pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(b"a")])
    damaged = {
        "empty": b"",
        "text": b"id,text\n1,a\n",
        "cut-file": (bowshot.folder / "whole.arrow").read_bytes()[:-20],
        "cut-batch": stream[:-20],
        "no-end-mark": stream[:-8],
        "two-streams": stream + stream,
        "wild-offset": as_stream(pa.table({"v": wild})),
    }
    for name, data in damaged.items():
        (bowshot.folder / f"{name}.arrow").write_bytes(data)
        assert f"{name}.arrow" in bowshot.refused(f"{name}.arrow", "out.parquet")
