"""Sees which files an app reads while it is imported, such as its prompts.

It profiles the one thread that imports, for as long as that takes. The process is left as it was.
"""

import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import IOBase
from pathlib import Path
from types import FrameType
from typing import Any

_READING = frozenset(("read", "readline", "readlines"))
_NOT_THE_USERS = frozenset(("site-packages", "dist-packages", "__pycache__"))
_SYSTEM = ("/dev", "/proc", "/sys", sysconfig.get_path("stdlib"))


class FileReads:
    def __init__(self, on_read: Callable[[Path], None]) -> None:
        self._on_read = on_read
        self._openers: set[FrameType] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with _profiled_by(self._see):
            yield
        self._openers.clear()

    @contextmanager
    def looking_away(self) -> Iterator[None]:
        """For the import of a library, which is long, and reads nothing of the user's."""
        if sys.getprofile() == self._see:
            with _profiled_by(None):
                yield
        else:
            yield

    def _see(self, frame: FrameType, event: str, subject: Any) -> None:
        if event == "c_call":
            if subject is open:
                self._openers.add(frame)
            elif subject.__name__ in _READING:
                self._note(subject.__self__)
        elif event == "return" and frame in self._openers:
            # `for line in file` makes no call that can be seen.
            self._openers.remove(frame)
            for value in list(frame.f_locals.values()):
                self._note(value)

    def _note(self, file: object) -> None:
        if issubclass(type(file), IOBase) and getattr(file, "mode", None) in ("r", "rb", "rt"):
            name = getattr(file, "name", None)
            if isinstance(name, str | Path) and _is_the_users(path := Path(name).absolute()):
                self._on_read(path)


def _is_the_users(path: Path) -> bool:
    return _NOT_THE_USERS.isdisjoint(path.parts) and not any(map(path.is_relative_to, _SYSTEM))


@contextmanager
def _profiled_by(function: Callable[[FrameType, str, Any], None] | None) -> Iterator[None]:
    before = sys.getprofile()
    sys.setprofile(function)
    try:
        yield
    finally:
        sys.setprofile(before)
