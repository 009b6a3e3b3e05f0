"""Says what SQLite's and the disk's errors mean, and what to do about them."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError

from pydantic import ValidationError

from webui.base.errors import StorageError

_FULL = ("cannot grow, because the disk is full", "Free some space; nothing stored is lost.")
_LOCKED = ("is locked by another program", "Close that program, then try again.")
_DAMAGED = ("is damaged", "Stop Turnscope, then restore a backup or move the file away.")
_UNUSABLE = ("cannot be read or written", "Check the folder's permissions and the free space.")

_BY_CODE = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,  # A table or a column is gone.
}


class MissingRecordError(Exception):
    """A row that other rows depend on is gone."""


def error_code(error: sqlite3.Error) -> int:
    """The primary result code. Errors that Python itself raises have none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _failure(name, *_BY_CODE.get(error_code(error), _UNUSABLE), error) from error
    except OSError as error:
        trouble = _FULL if error.errno == errno.ENOSPC else _UNUSABLE
        raise _failure(name, *trouble, error) from error
    except (ValidationError, JSONDecodeError, MissingRecordError) as error:
        raise _failure(name, *_DAMAGED, "a record cannot be read") from error


def _failure(name: str, problem: str, remedy: str, cause: object) -> StorageError:
    return StorageError(f"The database {name} {problem} ({cause}).", remedy=remedy)
