"""A fresh bucket in each object store, behind a proxy that records and spoils requests.

The second clients here speak plain HTTP, so they see every object, markers included.
"""

import base64
import contextlib
import dataclasses
import email.utils
import hashlib
import hmac
import http.client
import http.server
import itertools
import json
import threading
import time
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import pytest

from tools.servers import object_stores
from tools.servers.object_stores import SECRET, USER
from tools.servers.process import LOOPBACK

_numbers = itertools.count()


@dataclasses.dataclass
class Request:
    method: str
    path: str
    body_bytes: int
    answer_bytes: int = 0


class _Forwarder(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.read_body()
        request = Request(self.command, self.path, len(body))
        self.server.requests.append(request)
        if status := self.server.spoil(request):
            self.answer(status, [], b"")
            return
        headers = {k: v for k, v in self.headers.items() if k.lower() != "expect"}
        status, headers, content = _exchange(
            self.server.port, self.command, self.path, headers, body
        )
        request.answer_bytes = len(content)
        self.answer(status, headers, content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = bytearray()
        while True:
            line = self.rfile.readline()
            body += line + self.rfile.read(int(line, 16) + 2)
            if int(line, 16) == 0:
                return bytes(body)

    def answer(self, status, headers, content):
        self.send_response_only(status)
        fields = {name.lower(): value for name, value in headers}
        if self.command != "HEAD" or "content-length" not in fields:
            fields["content-length"] = len(content)
        for name, value in fields.items():
            if name not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


class Proxy(http.server.ThreadingHTTPServer):
    """`spoil(request)` may return a status to answer with, in place of the server."""

    request_queue_size = 64

    def __init__(self, port):
        super().__init__((LOOPBACK, 0), _Forwarder)
        self.port = port
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.requests = []
        self.spoil = lambda request: None

    def handle_error(self, request, client_address):
        """Tests kill clients in the midst of a request."""


def _exchange(port, method, path, headers, body):
    with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request(method, path, body or None, headers)
        response = connection.getresponse()
        return response.status, response.getheaders(), response.read()


def _mac(key, text):
    return hmac.digest(key, text.encode(), "sha256")


class Bucket:
    def __init__(self, proxy):
        self.proxy = proxy
        self.name = f"bucket-{next(_numbers)}"
        self.create()

    def url(self, key):
        return f"{self.scheme}://{self.name}/{key}"

    def call(self, method, path, query=(), body=b"", headers=()):
        query = dict(sorted(dict(query).items()))
        headers = self.signed(method, path, query, body, dict(headers))
        target = f"{path}?{urlencode(query, quote_via=quote)}".rstrip("?")
        status, _, content = _exchange(self.proxy.port, method, target, headers, body)
        assert status < 300, content
        return content

    def contents(self):
        return {key: self.get(key) for key in self.keys()}

    def open_uploads(self):
        return []


class S3Bucket(Bucket):
    scheme = "s3"

    @property
    def env(self):
        keys = {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": SECRET}
        return keys | {"AWS_ENDPOINT_URL": self.proxy.url}

    def create(self):
        self.call("PUT", f"/{self.name}")

    def keys(self, query=(("list-type", "2"),)):
        listing = ElementTree.fromstring(self.call("GET", f"/{self.name}", query))
        return sorted(key.text for key in listing.iterfind(".//{*}Key"))

    def open_uploads(self):
        return self.keys({"uploads": ""})

    def get(self, key):
        return self.call("GET", f"/{self.name}/{quote(key)}")

    def put(self, key, body):
        self.call("PUT", f"/{self.name}/{quote(key)}", body=body)

    def signed(self, method, path, query, body, headers):
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = [now[:8], "us-east-1", "s3", "aws4_request"]
        headers = {"host": LOOPBACK, "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": now}
        lines = [f"{name}:{value}" for name, value in headers.items()]
        names = ";".join(headers)
        request = [method, path, urlencode(query), *lines, "", names, "UNSIGNED-PAYLOAD"]
        digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
        key = f"AWS4{SECRET}".encode()
        for step in [*scope, f"AWS4-HMAC-SHA256\n{now}\n{'/'.join(scope)}\n{digest}"]:
            key = _mac(key, step)
        proof = f"Credential={USER}/{'/'.join(scope)},SignedHeaders={names},Signature={key.hex()}"
        return headers | {"Authorization": f"AWS4-HMAC-SHA256 {proof}"}


class AzureBucket(Bucket):
    scheme = "az"

    @property
    def env(self):
        login = f"AccountName={USER};AccountKey={SECRET};BlobEndpoint={self.proxy.url}/{USER}"
        return {"AZURE_STORAGE_CONNECTION_STRING": login}

    def create(self):
        self.call("PUT", f"/{USER}/{self.name}", {"restype": "container"})

    def keys(self):
        listing = self.call("GET", f"/{USER}/{self.name}", {"restype": "container", "comp": "list"})
        return sorted(name.text for name in ElementTree.fromstring(listing).iterfind(".//Name"))

    def get(self, key):
        return self.call("GET", f"/{USER}/{self.name}/{quote(key)}")

    def put(self, key, body):
        path = f"/{USER}/{self.name}/{quote(key)}"
        self.call("PUT", path, body=body, headers={"x-ms-blob-type": "BlockBlob"})

    def signed(self, method, path, query, body, headers):
        headers |= {"x-ms-date": email.utils.formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
        lines = [method, "", "", str(len(body) or ""), *[""] * 8]
        lines += [f"{name}:{value}" for name, value in sorted(headers.items())]
        lines += [f"/{USER}{path}", *(f"{name}:{value}" for name, value in query.items())]
        return headers | {"Authorization": f"SharedKey {USER}:{self.signature(lines)}"}

    def sas_token(self):
        fields = {"sp": "rwdlc", "ss": "b", "srt": "sco", "se": "2999-01-01T00:00:00Z"}
        rights, services, kinds, end = fields.values()
        lines = [USER, rights, services, kinds, "", end, "", "", "2019-12-12", ""]
        return urlencode(fields | {"sv": "2019-12-12", "sig": self.signature(lines)})

    @staticmethod
    def signature(lines):
        return base64.b64encode(_mac(base64.b64decode(SECRET), "\n".join(lines))).decode()


class GcsBucket(Bucket):
    scheme = "gs"

    @property
    def env(self):
        return {"STORAGE_EMULATOR_HOST": self.proxy.url}

    def create(self):
        body = json.dumps({"name": self.name}).encode()
        self.call("POST", "/storage/v1/b", body=body, headers={"Content-Type": "application/json"})

    def keys(self):
        listing = json.loads(self.call("GET", f"/storage/v1/b/{self.name}/o"))
        return sorted(item["name"] for item in listing["items"])

    def get(self, key):
        return self.call("GET", f"/download/storage/v1/b/{self.name}/o/{quote(key, safe='')}")

    def put(self, key, body):
        query = {"uploadType": "media", "name": key}
        kind = {"Content-Type": "application/octet-stream"}
        self.call("POST", f"/upload/storage/v1/b/{self.name}/o", query, body, kind)

    def signed(self, method, path, query, body, headers):
        return headers


_STORES = {
    "s3": (object_stores.minio, S3Bucket),
    "az": (object_stores.azurite, AzureBucket),
    "gs": (object_stores.gcs_emulator, GcsBucket),
}


@pytest.fixture(scope="module")
def store_port(tmp_path_factory):
    """Returns the port of a store, started on first use. Servers of other modules are cut off."""
    object_stores.install()
    ports = {}
    with object_stores.only_loopback(), contextlib.ExitStack() as servers:

        def port(scheme):
            if scheme not in ports:
                server = _STORES[scheme][0](tmp_path_factory.mktemp(scheme))
                ports[scheme] = servers.enter_context(server)
            return ports[scheme]

        yield port


@pytest.fixture(params=list(_STORES))
def bucket(request, store_port, bowshot):
    """An empty bucket, which the `bowshot` fixture has the endpoint and credentials of."""
    with Proxy(store_port(request.param)) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        bucket = _STORES[request.param][1](proxy)
        bowshot.env |= bucket.env
        yield bucket
        proxy.shutdown()
