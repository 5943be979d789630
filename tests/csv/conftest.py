import pyarrow.parquet as pq
import pytest


class CsvFiles:
    def __init__(self, bowshot):
        self.bowshot = bowshot

    def write(self, content, name="in.csv"):
        data = content.encode() if isinstance(content, str) else content
        (self.bowshot.folder / name).write_bytes(data)
        return name

    def read(self, content, *flags, name="in.csv"):
        """Returns the columns that bowshot makes of a file."""
        self.bowshot.copy(self.write(content, name), "out.parquet", *flags)
        return pq.read_table(self.bowshot.folder / "out.parquet").to_pydict()


@pytest.fixture
def csv(bowshot):
    return CsvFiles(bowshot)
