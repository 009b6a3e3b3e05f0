"""The one way to write a file: whole, or not at all."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

from .errors import FileWriteError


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
