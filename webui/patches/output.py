"""Keeps a copy of what a tool prints or logs. The terminal still gets all of it."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

MAX_PRINTED_CHARS = 20_000
"""This limit allows hundreds of lines, which is more than anyone reads beside an Observation."""


class Printed:
    def __init__(self) -> None:
        self._text = ""
        self._dropped = 0

    def add(self, text: str) -> None:
        kept = text[: MAX_PRINTED_CHARS - len(self._text)]
        self._text += kept
        self._dropped += len(text) - len(kept)

    @property
    def text(self) -> str:
        more = f"\n[{self._dropped:,} more characters went only to the terminal]"
        return self._text + more if self._dropped else self._text


_current: ContextVar[Printed | None] = ContextVar("printed", default=None)


class _Tee:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        if printed := _current.get():
            printed.add(text)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _Taps:
    """The streams and the log record factory are global, so tap them only while tools run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._make_record = logging.getLogRecordFactory()
        # `print` in another thread may hold a replaced stream without owning it, so keep them.
        self._tees: dict[int, _Tee] = {}

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            for name in ("stdout", "stderr"):
                stream = getattr(sys, name)
                if stream is not None and not isinstance(stream, _Tee):
                    setattr(sys, name, self._tees.setdefault(id(stream), _Tee(stream)))
            if self._users == 1 and logging.getLogRecordFactory() != self._copy_record:
                self._make_record = logging.getLogRecordFactory()
                logging.setLogRecordFactory(self._copy_record)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users:
                return
            for name in ("stdout", "stderr"):
                if isinstance(tee := getattr(sys, name), _Tee):
                    setattr(sys, name, tee.stream)
            if logging.getLogRecordFactory() == self._copy_record:
                logging.setLogRecordFactory(self._make_record)

    def _copy_record(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self._make_record(*args, **kwargs)
        # With no handler, logging writes to `sys.stderr`, where the tee gets it.
        if (printed := _current.get()) and logging.getLogger(record.name).hasHandlers():
            try:
                message = record.getMessage()
            except (TypeError, ValueError):  # Logging reports a bad format itself.
                message = f"{record.msg} {record.args}"
            printed.add(f"{record.levelname} {record.name}: {message}\n")
        return record


_taps = _Taps()


@contextmanager
def capturing(printed: Printed | None) -> Iterator[None]:
    """Copies the output of this task, and of the tasks and threads it starts, into `printed`."""
    token = _current.set(printed)
    try:
        with _taps:
            yield
    finally:
        _current.reset(token)
