"""Moves the benchmark into a network namespace with only loopback, so no peer can call home."""

from __future__ import annotations

import fcntl
import os
import socket
import struct
import sys

# Holds the process id, which exec keeps, so that a stray value never skips the move.
_INSIDE = "BOWSHOT_BENCH_ISOLATED"
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1


def isolate() -> None:
    """Starts this program again in a new namespace, or returns if it has done so."""
    if os.environ.pop(_INSIDE, "") != str(os.getpid()):
        user = [] if os.geteuid() == 0 else ["--user", "--map-current-user", "--keep-caps"]
        command = ["unshare", *user, "--net", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, os.environ | {_INSIDE: str(os.getpid())})
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
