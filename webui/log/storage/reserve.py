"""A little room that is held back, since on a full disk even a deletion needs some."""

import os
from contextlib import suppress
from pathlib import Path

_BYTES = 512 * 1024
"""Dozens of times what it takes to open the database and to mark a session as deleted."""


class Reserve:
    def __init__(self, database: Path) -> None:
        self._path = database.with_name(f"{database.name}-reserve")

    def fill(self) -> None:
        """Takes as much of it as the disk has."""
        with suppress(OSError), self._path.open("ab", buffering=0) as file:
            # Random, since some file systems give zeros no room.
            file.write(os.urandom(max(_BYTES - file.tell(), 0)))

    def release(self) -> bool:
        """False if there was none."""
        try:
            self._path.unlink()
        except OSError:
            return False
        return True
