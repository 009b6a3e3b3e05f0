"""A little room that is held back, since on a full disk even a deletion needs some."""

import os
from contextlib import suppress
from pathlib import Path

_BYTES = 512 * 1024
"""The reserve is dozens of times what opening the database and deleting a session need."""


class Reserve:
    def __init__(self, database: Path) -> None:
        self._path = database.with_name(f"{database.name}-reserve")

    def fill(self) -> None:
        """Fills the reserve, as far as the disk has room."""
        with suppress(OSError), self._path.open("ab", buffering=0) as file:
            # Random, since some file systems give zeros no room.
            file.write(os.urandom(max(_BYTES - file.tell(), 0)))

    def release(self) -> bool:
        """Frees the reserve's room. Returns False if there was no reserve."""
        try:
            self._path.unlink()
        except OSError:
            return False
        return True
