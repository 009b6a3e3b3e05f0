"""Notices edits to the few files that an app was loaded from.

Polling them costs less than watching a tree that may hold a virtual environment, and also works
on network and container mounts, which send no notifications.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from webui.patches.file_writes import noting_writes

_Stamp = tuple[int, int] | None

_WRITTEN_UNSEEN = (".db", ".sqlite", ".pkl", ".log")
"""C code, or a handle from earlier, writes such a file. Nobody edits one by hand."""


class FileStamps:
    """How some files were when they were read. A file need not exist."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._read = {path: _stamp(path) for path in paths}
        self._last_seen: dict[Path, _Stamp] = {}
        self._excused: dict[object, set[Path]] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._read

    def __iter__(self) -> Iterator[Path]:
        return iter(list(self._read))

    def add(self, path: Path) -> None:
        self._read.setdefault(path, _stamp(path))

    @contextmanager
    def excusing(self) -> Iterator[None]:
        """What the code inside writes is no edit. What somebody else saves meanwhile is one."""
        by_real_path = {os.path.realpath(path): path for path in list(self._read)}
        before = {path: _stamp(path) for path in by_real_path.values()}
        own = {path for path in before if path.suffix in _WRITTEN_UNSEEN}

        def note(file: str) -> None:
            if path := by_real_path.get(os.path.realpath(file)):
                own.add(path)

        self._excused[turn := object()] = own
        try:
            with noting_writes(note) if before else nullcontext():
                yield
        finally:
            self._read |= {
                path: now for path in own.copy() if (now := _stamp(path)) != before[path]
            }
            del self._excused[turn]

    def edited(self) -> bool:
        """True once for each change, when it has held for two looks: editors save in steps."""
        excused = set[Path]().union(*list(self._excused.values()))
        read = {path: stamp for path, stamp in dict(self._read).items() if path not in excused}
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
