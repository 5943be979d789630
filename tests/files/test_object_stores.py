"""S3, Azure and Google Cloud Storage, on MinIO and emulators."""

import io
import signal
import threading
from urllib.parse import quote, urlencode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.files import read, write
from tools.servers.object_stores import SECRET, USER

only_s3 = pytest.mark.parametrize("bucket", ["s3"], indirect=True)
SMALL = pa.table({"k": ["in/out", "50% é", None], "n": [1, 2, 3]})
LITTLE_MEMORY = ["--memory", "16MiB"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of three upload parts, whose last row alone does not fit an `int` column n."""
    rows = 1_400_000
    noise = np.random.default_rng(5).integers(0, 2**62, (2, rows))
    table = pa.table({"a": noise[0], "b": noise[1], "n": np.append(np.zeros(rows - 1, int), 2**40)})
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    pq.write_table(table, path, row_group_size=100_000, use_dictionary=["n"])
    return path


@pytest.fixture(autouse=True)
def small(tmp_path):
    write(tmp_path / "small.parquet", SMALL)


def is_upload(request):
    return request.body_bytes > 100_000


def test_a_large_file_goes_up_in_parts_and_comes_down_once(bowshot, bucket, large):
    bowshot.copy(large, bucket.url("a/t.parquet"))
    assert bucket.keys() == ["a/t.parquet"]
    stored = bucket.get("a/t.parquet")
    assert pq.read_table(io.BytesIO(stored)).equals(pq.read_table(large))
    assert len(list(filter(is_upload, bucket.proxy.requests))) > 1

    for options, share in [([], 1), (["--select", "a"], 0.55), (["--where", "n > 0"], 0.5)]:
        bucket.proxy.requests.clear()
        bowshot.copy(bucket.url("a/t.parquet"), "back.parquet", *options)
        sizes = [request.answer_bytes for request in bucket.proxy.requests]
        if bucket.scheme == "gs":
            sizes.remove(len(stored))  # Arrow begins this download, and bowshot breaks it off.
        fetched = sum(sizes)
        assert fetched < len(stored) * share + 5000  # Some for the object's description.


@only_s3
@pytest.mark.parametrize(("files", "rows"), [(1, 1_500_000), (40, 100)])
@pytest.mark.parametrize("extension", ["csv", "jsonl.zst"])
def test_no_byte_of_text_is_fetched_twice(bowshot, tmp_path, bucket, files, rows, extension):
    table = pa.table({"n": np.random.default_rng(6).integers(0, 2**40, files * rows)})
    write(tmp_path / "in.parquet", table)
    folder = bucket.url(f"t.{extension}/")
    report = bowshot.copy("in.parquet", folder, "--file-max-rows", rows)
    bucket.proxy.requests.clear()
    bowshot.copy(folder, "back.parquet", *LITTLE_MEMORY)
    assert pq.read_table(tmp_path / "back.parquet").equals(table)
    reads = [request for request in bucket.proxy.requests if "/part-" in request.path]
    assert sum(request.answer_bytes for request in reads) == report["counts"]["bytes written"]


def test_F8_a_folder_through_its_modes(bowshot, bucket):
    folder, layout = bucket.url("a b/"), ["--partition-by", "k", "--verify"]
    bowshot.copy("small.parquet", folder, *layout, "--where", "n < 3")
    assert "not empty" in bowshot.refused("small.parquet", folder)
    for _ in range(2):
        bowshot.copy("small.parquet", folder, *layout, "--mode", "incremental", "--update-key", "n")
    assert read(bowshot, folder).sort_by("n").equals(SMALL)
    assert read(bowshot, bucket.url("a b/k=in*/*.parquet")).to_pylist() == SMALL.to_pylist()[:1]

    bucket.put("a b/notes.txt", b"kept")
    bowshot.copy("small.parquet", folder, *layout, "--mode", "full-refresh", "--where", "n = 2")
    success, part, notes = bucket.keys()
    assert (success, notes) == ("a b/_SUCCESS", "a b/notes.txt")
    assert part.startswith("a b/k=50%25%20é/part-")
    assert pq.read_table(io.BytesIO(bucket.get(part))).to_pylist() == [{"n": 2}]


@pytest.mark.parametrize("key", ["t.parquet", "t/"])
def test_X2_a_failed_export_changes_nothing(bowshot, bucket, large, key):
    bowshot.copy("small.parquet", bucket.url(key), "--verify")
    before = bucket.contents()
    options = ["--mode", "full-refresh", "--columns", "n:int", *LITTLE_MEMORY]
    assert "1099511627776" in bowshot.refused(large, bucket.url(key), *options)
    assert any(map(is_upload, bucket.proxy.requests))
    assert bucket.contents() == before
    assert bucket.open_uploads() == []


@pytest.mark.parametrize("key", ["t.parquet", "t/"])
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_X2_the_next_run_clears_what_a_stopped_one_left(bowshot, bucket, large, key, sign):
    target = [bucket.url(key), "--mode", "full-refresh"]
    bowshot.copy("small.parquet", *target)
    before = bucket.contents()
    uploading, signalled = threading.Event(), threading.Event()

    def hold(request):
        if is_upload(request):
            uploading.set()
            signalled.wait()

    bucket.proxy.spoil = hold
    with bowshot.start("copy", large, *target, *LITTLE_MEMORY) as process:
        try:
            assert uploading.wait(120)
            if key.endswith("/"):
                assert "another run" in bowshot.refused("small.parquet", *target)
            process.send_signal(sign)
        finally:
            signalled.set()
        assert process.wait() != 0
    assert bucket.contents().items() >= before.items()
    if sign == signal.SIGKILL:
        bowshot.copy("small.parquet", *target)
    assert len(bucket.keys()) == len(before)
    assert bucket.open_uploads() == []


@only_s3
@pytest.mark.parametrize("failing", ["partNumber=2", "partNumber=3", "POST"])
def test_no_upload_stays_open_when_the_server_refuses_a_step(bowshot, bucket, large, failing):
    def refuse(request):
        return (
            403 if "uploadId" in request.path and failing in request.method + request.path else None
        )

    bucket.proxy.spoil = refuse
    assert f"cannot write {bucket.url('t.parquet')}" in bowshot.refused(
        large, bucket.url("t.parquet")
    )
    assert bucket.keys() == bucket.open_uploads() == []


@only_s3
def test_a_change_that_was_committed_is_finished_by_the_next_run(bowshot, bucket):
    folder = bucket.url("t/")
    bowshot.copy("small.parquet", folder, "--where", "n = 1")
    bucket.proxy.spoil = lambda request: (
        request.method == "DELETE" and "/part-" in request.path and 403
    )
    assert "the next run" in bowshot.refused("small.parquet", folder, "--mode", "full-refresh")
    assert "t/_SUCCESS" not in bucket.contents()
    assert read(bowshot, folder).equals(SMALL)

    bucket.proxy.spoil = lambda request: None
    bowshot.copy("small.parquet", folder, "--mode", "append", "--where", "n = 0")
    success, part = bucket.keys()
    assert success == "t/_SUCCESS"
    assert pq.read_table(io.BytesIO(bucket.get(part))).equals(SMALL)


def test_a_busy_server_is_asked_again(bowshot, bucket):
    refusals = [503]
    # The emulator of Google's store cannot resume an upload of which it has no bytes.
    method = "POST" if bucket.scheme == "gs" else "PUT"
    bucket.proxy.spoil = lambda request: request.method == method and refusals and refusals.pop()
    bowshot.copy("small.parquet", bucket.url("t.parquet"))
    assert not refusals
    assert pq.read_table(io.BytesIO(bucket.get("t.parquet"))).equals(SMALL)


def test_settings_in_the_url(bowshot, tmp_path, bucket):
    endpoint = {"endpoint": bucket.proxy.url}
    (tmp_path / ".aws").mkdir()
    login = f"[other]\naws_access_key_id={USER}\naws_secret_access_key={SECRET}\n"
    (tmp_path / ".aws/credentials").write_text(login)
    ways = {
        "s3": lambda: [{"access_key_id": USER, "secret_access_key": SECRET}, {"profile": "other"}],
        "az": lambda: [
            {"account": USER, "account_key": SECRET},
            {"account": USER, "sas_token": bucket.sas_token()},
        ],
        "gs": lambda: [{"access_token": "canary"}, {"anonymous": "true"}],
    }[bucket.scheme]()
    for name in bucket.env:
        del bowshot.env[name]
    for settings in ways:
        url = f"{bucket.url('t/')}?{urlencode(endpoint | settings, quote_via=quote)}"
        bowshot.copy("small.parquet", url, "--mode", "full-refresh")
        assert read(bowshot, url).equals(SMALL)
    assert '"typo"' in bowshot.refused("small.parquet", url + "&typo=1", code=2)


def test_X3_errors_name_the_place_and_no_secret(bowshot, bucket):
    assert bucket.url("missing.csv") in bowshot.refused(bucket.url("missing.csv"), "out.csv")
    assert "no file matches" in bowshot.refused(bucket.url("*.csv"), "out.csv")
    assert "no-bucket" in bowshot.refused("small.parquet", f"{bucket.scheme}://no-bucket/t.csv")

    wrong = {
        "s3": "access_key_id=a&secret_access_key=canary%2Bpw",
        "az": f"account={USER}&sas_token=sv%3D2020-12-06%26sig%3Dcanary%252Bpw",
        "gs": "access_token=canary%2Bpw",
    }[bucket.scheme]
    bucket.proxy.spoil = lambda request: 403
    url = f"{bucket.url('t.csv')}?endpoint={bucket.proxy.url}&{wrong}"
    for ends in [(url, "out.csv"), ("small.parquet", url)]:
        message = bowshot.refused(*ends, "-v")
        assert bucket.name in message
        assert "canary" not in message
