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
_reported_variables: dict[Any, Any] = {}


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
            _connection.sendall(_frame_of_new_variables() + frame)
            return bytes(_connection.recv(1)) if awaits_reply else b""
        except OSError:
            _disconnect()
            return b""
        except BaseException:  # After Ctrl-C, half a frame may have been sent.
            _disconnect()
            raise


def _variables() -> dict[Any, Any]:
    # Copying the undecoded variables takes a hundredth of the time that reading them does.
    return dict(getattr(os.environ, "_data", os.environ))


def _frame_of_new_variables() -> bytes:
    """Turnscope must know the secrets that the program has loaded, to keep them out of its log."""
    global _reported_variables
    before, _reported_variables = _reported_variables, _variables()
    if before == _reported_variables:
        return b""
    changed = _reported_variables.items() - before.items()
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in changed}
    variables.pop("TURNSCOPE_WATCH", None)
    return _frame("variables", b"", {"variables": variables})


def _leave(variables_at_start: dict[Any, Any]) -> None:
    """A program that has made no call may still have printed a secret that it loaded."""
    if _variables() != variables_at_start:
        _transmit(b"", awaits_reply=False)
    _disconnect()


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


atexit.register(_leave, _variables())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
