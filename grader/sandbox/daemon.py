"""Keeps one fork server loaded between commands, so that a second `grade` imports no torch.

Its socket is abstract, so nothing is left on disk. Such a socket has no permissions; instead each
side asks the kernel who the other is, and talks to its own user only.
"""

import contextlib
import hashlib
import os
import socket
import struct
import sys
from pathlib import Path

from grader.sandbox.process import clean_environment

IDLE_SECONDS = 15 * 60
WELCOME = b"welcome"
MAX_GREETING = 64
_PATIENCE_SECONDS = 5  # it does not answer while it imports
_PACKAGE = Path(__file__).resolve().parent.parent
_INHERITED_STATUS = ("Umask", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp", "Cpus_allowed")


def address() -> str:
    """One for each user, Python environment and container."""
    namespaces = [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "pid", "user")]
    owner = repr((os.geteuid(), sys.prefix, _PACKAGE, namespaces))
    return f"\0torch-grader-{hashlib.sha256(owner.encode()).hexdigest()[:32]}"


def stamp() -> bytes:
    """Covers all that a server started now could have otherwise than one started earlier."""
    # Installing or removing a package changes the folder that holds it.
    watched = [sys.executable, *filter(os.path.isdir, _import_path_of_server())]
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = set(subfolders) - {"__pycache__", "builtin"}
        watched += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    status = Path("/proc/self/status").read_text().splitlines()
    state = (
        [(path, os.stat(path).st_ctime_ns) for path in sorted(watched)],
        clean_environment(),
        [line for line in status if line.startswith(_INHERITED_STATUS)],
        Path("/proc/self/limits").read_text(),
        os.nice(0),
    )
    return hashlib.sha256(repr(state).encode()).digest()


def _import_path_of_server() -> list[str]:
    """Without what this program, pytest for one, has put in front."""
    standard = os.path.dirname(os.__file__)
    start = sys.path.index(standard) if standard in sys.path else 1
    return [*clean_environment().get("PYTHONPATH", "").split(os.pathsep), *sys.path[start:]]


def peer(connection: socket.socket) -> int | None:
    """The process at the other end, if it is this user's."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, uid, _ = struct.unpack("iII", credentials)
    return int(pid) if uid == os.geteuid() else None


def connect(greeting: bytes) -> socket.socket | None:
    """A connection to the server, if one runs with this stamp. Any other stamp retires it."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with contextlib.suppress(OSError):
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(address())
        if peer(connection) is not None:
            connection.send(greeting)
            if connection.recv(MAX_GREETING) == WELCOME:
                connection.settimeout(None)
                return connection
    connection.close()
    return None


def claim_address() -> socket.socket | None:
    """A listening socket for a new server, unless something else holds the address."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        listener.bind(address())
        listener.listen()
    except OSError:
        listener.close()
        return None
    return listener


def is_running() -> bool:
    return address().replace("\0", "@") in Path("/proc/net/unix").read_text(errors="replace")


def stop() -> None:
    """It takes no more commands, and exits once those in progress are done."""
    connect(b"stop")
