"""Helpers for tests of files and folders."""

import pyarrow as pa
import pyarrow.parquet as pq


def write(path, table=None, **columns):
    """Writes a Parquet file, and the folders that lead to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns) if table is None else table, path)


def tree(folder):
    """Maps all that is below a folder to its bytes, or to None for a folder."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in sorted(folder.rglob("*"))
    }


def parts(folder, extension="parquet"):
    return sorted(folder.rglob(f"*.{extension}"))


def column(folder, name):
    """Returns the values of a column in the Parquet files of a folder, in their order."""
    return [
        value for part in parts(folder) for value in pq.ParquetFile(part).read()[name].to_pylist()
    ]


def read(bowshot, source, *options):
    """Returns the table that bowshot makes of a source."""
    result = bowshot.run("copy", source, "-", "--format", "arrow", *options)
    return pa.ipc.open_stream(result.stdout).read_all()
