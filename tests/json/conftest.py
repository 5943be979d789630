import pyarrow as pa
import pytest


@pytest.fixture
def read(bowshot):
    """Copies JSON text to an Arrow file, and returns that as pyarrow reads it."""

    def read(text, *options, name="in.jsonl"):
        (bowshot.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        read.said = bowshot.run("copy", name, "out.arrow", *options).stderr
        table = pa.ipc.open_file((bowshot.folder / "out.arrow").read_bytes()).read_all()
        table.validate(full=True)
        return table

    return read


@pytest.fixture
def refusal(bowshot):
    """Expects the copy of JSON text to fail and to leave nothing, and returns what it said."""

    def refusal(text, *options, name="in.jsonl", code=1):
        (bowshot.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        said = bowshot.refused(name, "refused.arrow", *options, code=code)
        assert not (bowshot.folder / "refused.arrow").exists()
        return said

    return refusal
