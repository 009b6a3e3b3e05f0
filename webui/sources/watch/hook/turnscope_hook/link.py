"""This process's one connection to Turnscope, which keeps all its reports in order.

A frame is two lengths, a JSON object that has a `kind`, and some bytes. `hook_server.py` reads it.
"""

from __future__ import annotations

import atexit
import json
import os
import struct
import threading
from typing import Any

SETTINGS = json.loads(os.environ.get("TURNSCOPE_WATCH") or "{}")
"""What `variables.py` has written for the hook."""

_lock = threading.RLock()
"""It is re-entrant, since the collector may close a response in the middle of another report."""
_connection: Any = None


def send(kind: str, body: bytes = b"", **fields: Any) -> None:
    """Sends one frame. If Turnscope has gone, the program goes on without it."""
    _transmit(_frame(kind, body, fields), awaits_reply=False)


def ask(kind: str, body: bytes = b"", **fields: Any) -> bytes:
    """Sends one frame, and returns Turnscope's reply of one byte, or none if it has gone."""
    return _transmit(_frame(kind, body, fields), awaits_reply=True)


def _frame(kind: str, body: bytes, fields: dict[str, Any]) -> bytes:
    head = json.dumps({"kind": kind, **fields}, default=repr).encode()
    return struct.pack("!II", len(head), len(body)) + head + body


def _transmit(frame: bytes, *, awaits_reply: bool) -> bytes:
    global _connection
    with _lock:
        try:
            _connection = _connection or _connect()
            _connection.sendall(frame)
            return bytes(_connection.recv(1)) if awaits_reply else b""
        except OSError:
            _disconnect()
            return b""
        except BaseException:  # After Ctrl-C, half a frame may have been sent.
            _disconnect()
            raise


def _connect() -> Any:
    # The plain socket is out of the reach of PySocks and gevent, which replace `socket.socket`.
    import _socket

    connection = _socket.socket()
    connection.settimeout(None)
    connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    try:
        connection.connect(("127.0.0.1", SETTINGS["port"]))
        connection.sendall(SETTINGS["token"].encode())
    except OSError:
        connection.close()
        raise
    return connection


def _disconnect() -> None:
    global _connection
    if _connection:
        _connection.close()
    _connection = None


def _leave_to_parent() -> None:
    global _lock
    _lock = threading.RLock()
    _disconnect()


atexit.register(_disconnect)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
