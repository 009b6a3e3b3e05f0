"""Sees which files an app's own code writes, so that a tool's work is not taken for an edit.

It uses an audit hook, which is added only once an app has read a data file at its import.
"""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_note: ContextVar[Callable[[str], None] | None] = ContextVar("note_write", default=None)


@contextmanager
def noting_writes(note: Callable[[str], None]) -> Iterator[None]:
    """Gives `note` each path that this task, or one that it starts, is about to write."""
    _add_hook()
    token = _note.set(note)
    try:
        yield
    finally:
        _note.reset(token)


@functools.cache
def _add_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        path = arguments[0]
    elif event == "os.rename":
        path = arguments[1]
    else:
        return
    if (note := _note.get()) and not isinstance(path, int):
        note(os.fsdecode(path))
