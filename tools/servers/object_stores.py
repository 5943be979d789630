"""Starts MinIO, Azurite and a Google Cloud Storage emulator on loopback."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from tools.dev.environments import SPECS, conda, provide, venv
from tools.servers.process import LOOPBACK, free_port, is_listening, serve

# The login of MinIO, and the account of Azurite, whose key is this text in base64.
USER = "bowshot"
SECRET = "Y2FuYXJ5LXNlY3JldC1rZXkh"

_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1


def install() -> None:
    """Gets all three servers. Call it before `only_loopback()` cuts the network off."""
    _azurite_program()
    venv("gcs")


@contextlib.contextmanager
def only_loopback() -> Iterator[None]:
    """Puts this thread, and what it starts, into a network of its own, if it has the right to."""
    if sys.version_info < (3, 12):
        raise RuntimeError("Namespaces need Python 3.12.")
    with Path("/proc/thread-self/ns/net").open("rb") as outside, contextlib.ExitStack() as stack:
        with contextlib.suppress(PermissionError):
            os.unshare(os.CLONE_NEWNET)
            stack.callback(os.setns, outside.fileno(), os.CLONE_NEWNET)
            with socket.socket() as handle:
                fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        yield


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[int]:
    """Yields the port."""
    port = free_port()
    program = conda("object-stores") / "bin/minio"
    options = ["--quiet", "--address", f"{LOOPBACK}:{port}", "--certs-dir", str(folder / "certs")]
    env = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": USER,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_DRIVE_SYNC": "off",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with serve(
        [program, "server", *options, folder / "data"],
        log=folder / "minio.log",
        ready=lambda: _answers(f"http://{LOOPBACK}:{port}/minio/health/cluster"),
        env=env,
        stop=signal.SIGKILL,
    ):
        yield port


@contextlib.contextmanager
def azurite(folder: Path) -> Iterator[int]:
    """Yields the port of the blob service."""
    port = free_port()
    address = ["--blobHost", LOOPBACK, "--blobPort", str(port)]
    options = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    with serve(
        [conda("object-stores") / "bin/node", _azurite_program(), *address, *options],
        log=folder / "azurite.log",
        ready=lambda: is_listening(port),
        env={"HOME": str(folder), "AZURITE_ACCOUNTS": f"{USER}:{SECRET}"},
        stop=signal.SIGKILL,
    ):
        yield port


@contextlib.contextmanager
def gcs_emulator(folder: Path) -> Iterator[int]:
    """Yields the port. The emulator asks for no credentials."""
    port = free_port()
    options = ["start", "--host", LOOPBACK, "--port", str(port), "--in-memory"]
    with serve(
        [venv("gcs") / "bin/python", "-m", "gcp_storage_emulator", *options],
        log=folder / "gcs.log",
        ready=lambda: is_listening(port),
    ):
        yield port


def _answers(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(url):
        return True
    return False


def _azurite_program() -> Path:
    prefix = provide("azurite", SPECS / "azurite.json", _install_azurite)
    return prefix / "node_modules/azurite/dist/src/blob/main.js"


def _install_azurite(spec: Path, prefix: Path) -> None:
    tools = conda("object-stores") / "bin"
    prefix.mkdir()
    shutil.copy(spec, prefix / "package.json")
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--silent"]
    env = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
    subprocess.run([tools / "npm", "install", *options], cwd=prefix, env=env, check=True)
