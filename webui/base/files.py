"""The one way to write a file, whole or not at all, and to keep other accounts from it."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

from .errors import FileWriteError

_WINDOWS_READERS = ("S-1-3-4", "S-1-5-18", "S-1-5-32-544")
"""The owner, the system and the administrators, as Python has it for `mkdir(0o700)`."""


def make_private(path: Path) -> None:
    """Takes a file or a folder away from other accounts. Raises `OSError` if that fails."""
    if sys.platform == "win32":
        rights = "(OI)(CI)F" if path.is_dir() else "F"
        grants = [f"*{reader}:{rights}" for reader in _WINDOWS_READERS]
        program = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
        command = [str(program), str(path), "/inheritance:r", "/grant:r", *grants]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM), str(path))
    elif (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        path.chmod(mode & ~0o077)


def write_whole(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Text is written as UTF-8. A file that is replaced keeps its mode, and links to it hold.

    A new file that is `private` is readable by its owner alone.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # Such as /dev/stdout, which must not be replaced.
        else:
            _replace(path.resolve(), data, 0o600 if private else 0o666)
    except OSError as error:
        raise FileWriteError(f"{path} cannot be written: {error.strerror}.") from error


def _replace(path: Path, data: bytes, mode: int) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        draft.touch(mode)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
