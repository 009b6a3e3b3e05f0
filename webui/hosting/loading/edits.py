"""Notices edits to the few files that an app was loaded from.

Polling them costs less than watching a tree that may hold a virtual environment, and also works
on network and container mounts, which send no notifications.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_Stamp = tuple[int, int] | None


class FileStamps:
    """How some files were when they were read. A file need not exist."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._read = {path: _stamp(path) for path in paths}
        self._last_seen: dict[Path, _Stamp] = {}
        self._excuses = 0

    def __contains__(self, path: Path) -> bool:
        return path in self._read

    def __iter__(self) -> Iterator[Path]:
        return iter(list(self._read))

    def add(self, path: Path) -> None:
        self._read.setdefault(path, _stamp(path))

    @contextmanager
    def excusing(self) -> Iterator[None]:
        """What changes meanwhile is no edit."""
        before = {path: _stamp(path) for path in list(self._read)}
        self._excuses += 1
        try:
            yield
        finally:
            self._read |= {path: now for path in before if (now := _stamp(path)) != before[path]}
            self._excuses -= 1

    def edited(self) -> bool:
        """True once for each change, when it has held for two looks: editors save in steps."""
        if self._excuses:
            return False
        read = dict(self._read)
        now = {path: _stamp(path) for path in read}
        settled, self._last_seen = now == self._last_seen, now
        if settled:
            self._read.update(now)
        return settled and now != read


def last_edit(paths: Iterable[Path]) -> float:
    """When the newest of them was written, as `time.time` counts."""
    return max((stamp[0] for stamp in map(_stamp, paths) if stamp), default=0) / 1e9


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
