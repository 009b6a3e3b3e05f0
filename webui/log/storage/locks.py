"""The lock that a session's running turn holds."""

import hashlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path

from .keys import SessionKey, owner

Release = Callable[[], object]


class ProcessLocks:
    """Locks among this process's threads."""

    def __init__(self) -> None:
        self._holders: dict[Hashable, object] = {}

    def acquire(self, key: Hashable) -> Release | None:
        """Returns a function that releases the lock, or None if another holder has it."""
        me = object()
        return (lambda: self._holders.pop(key)) if self._holders.setdefault(key, me) is me else None

    def discard(self, key: SessionKey) -> None:
        """A released lock leaves nothing behind."""


class FileLocks:
    """Locks among processes. The operating system releases those of a process that dies."""

    def __init__(self, database: Path) -> None:
        self._folder = database.with_name(f"{database.name}-locks")

    def acquire(self, key: SessionKey) -> Release | None:
        """Returns a function that releases the lock, or None if another holder has it."""
        import filelock  # 50 ms that a launch need not pay.

        lock = filelock.FileLock(self._path(key), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            return None
        return lock.release

    def discard(self, key: SessionKey) -> None:
        """Removes the file of a deleted session, unless a turn still holds it."""
        if self._path(key).exists() and (release := self.acquire(key)):
            release()
            with suppress(FileNotFoundError):  # Windows removes it on release.
                self._path(key).unlink()

    def _path(self, key: SessionKey) -> Path:
        # A hash, so that no name can reach outside the folder.
        return self._folder / hashlib.sha256(owner(*key).encode()).hexdigest()[:32]
