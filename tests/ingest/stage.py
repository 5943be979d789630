"""A recording ingest server and token endpoint, built on grpcio. Runs in the `ingest` environment.

For each pickled job on stdin it starts both on loopback, runs the job's command against them,
and writes what they saw to stdout. In the command, {grpc} and {oauth} stand for their addresses.
"""

import json
import pickle
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import grpc
import pyarrow as pa
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from bench.isolation import isolate


def fields(message):
    return {field.field_number: field.data for field in UnknownFieldSet(Empty.FromString(message))}


def field(number, data):
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def put_result(offset, rows):
    return field(1, json.dumps({"ack_up_to_offset": offset, "ack_up_to_records": rows}).encode())


def ipc_message(data):
    header = data[2] + bytes(-len(data[2]) % 8)
    return struct.pack("<ii", -1, len(header)) + header + data.get(1000, b"")


class Recorder(grpc.GenericRpcHandler):
    """Acknowledges everything, but for the calls that `script` names in turn.

    A step {"code": C} refuses its call. With "rows": N, it first acknowledges that many.
    """

    def __init__(self, script):
        self.script = iter(script)
        self.calls = []

    def service(self, details):
        call = {"method": details.method, "headers": dict(details.invocation_metadata)}
        answer = self.put if details.method.endswith("/DoPut") else self.ephemeral

        def handle(requests, context):
            self.calls.append(call)
            context.send_initial_metadata(())
            step = next(self.script, {})
            if not step or "rows" in step:
                yield from answer(requests, call, step.get("rows"))
            if step:
                context.abort(grpc.StatusCode[step["code"]], f"scripted, for {call['headers']}")

        return grpc.stream_stream_rpc_method_handler(handle)

    def put(self, requests, call, limit):
        first = fields(next(requests))
        call |= {"frames": [(sorted(first), first.get(3))], "ipc": ipc_message(first)}
        schema = pa.ipc.read_schema(pa.py_buffer(call["ipc"]))
        yield put_result(-1, 0)
        rows = 0
        for offset, data in enumerate(map(fields, requests)):
            call["frames"].append((sorted(data), data[3]))
            call["ipc"] += ipc_message(data)
            rows += pa.ipc.read_record_batch(pa.py_buffer(ipc_message(data)), schema).num_rows
            if limit is not None and rows >= limit:
                yield put_result(offset, limit)
                return
            yield put_result(offset, rows)

    def ephemeral(self, requests, call, _limit):
        call["frames"] = [next(requests)]
        yield field(1, field(1, b"stream"))
        for offset, request in enumerate(requests):
            call["frames"].append(request)
            yield field(2, bytes([8, offset]))


def token_endpoint(script, seen):
    """Answers with each (status, expires_in) of the script, and then with tokens for an hour."""
    script = iter(script)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
            headers = {name: self.headers[name] for name in ("authorization", "content-type")}
            seen.append({"path": self.path, **headers, **form})
            status, life = next(script, (200, 3600))
            body = json.dumps({"access_token": f"token-{len(seen)}", "expires_in": life}).encode()
            self.send_response(status)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    return HTTPServer(("127.0.0.1", 0), Handler)


def run(command, cwd, env, calls=(), tokens=(), tls=None):
    recorder = Recorder(calls)
    limit = [("grpc.max_receive_message_length", 10 << 20)]
    server = grpc.server(ThreadPoolExecutor(4), [recorder], options=limit)
    if tls:
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([tls]))
    else:
        port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    asked = []
    with token_endpoint(tokens, asked) as oauth:
        threading.Thread(target=oauth.serve_forever, args=(0.01,), daemon=True).start()

        def fill(word):
            word = str(word).replace("{grpc}", f"127.0.0.1:{port}")
            return word.replace("{oauth}", f"http://127.0.0.1:{oauth.server_port}")

        done = subprocess.run(
            list(map(fill, command)),
            cwd=cwd,
            env={name: fill(value) for name, value in env.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        oauth.shutdown()
    server.stop(5).wait()
    said = done.stdout + done.stderr
    return {"code": done.returncode, "said": said, "calls": recorder.calls, "tokens": asked}


if __name__ == "__main__":
    if "--isolate" in sys.argv:
        isolate()
    while sys.stdin.buffer.peek(1):
        pickle.dump(run(**pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
