import functools

import pytest

from tests.support.command import BOWSHOT
from tools.servers.ingest import ingest_server


@pytest.fixture
def serving(tmp_path):
    """Call with the arguments of `serve`, and use the result in a `with`."""
    return functools.partial(ingest_server, BOWSHOT, tmp_path)
