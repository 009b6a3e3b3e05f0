"""The `files` table: the bytes of large attachments. An entry holds a reference in their place.

In the entry's JSON they would be encoded and copied for each reader. Here all readers share them.
"""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from weakref import WeakValueDictionary

from aiosqlite import Connection

from .. import Entry, Event
from ..content import Blob, FileContents, contents_of, put_contents
from .failures import MissingRecordError
from .rows import Rows, fetch_one

Files = dict[bytes, FileContents | None]
"""Each file is listed by its reference, as None if the session does not have it."""

_LARGE_BYTES = 100_000
_MARK = b"\0turnscope file"
"""A reference is this mark and a digest. Both fill whole base64 groups, for `_IN_JSON` to find."""
_DIGEST_BYTES = 18
_IN_JSON = re.compile(rf"{base64.urlsafe_b64encode(_MARK).decode()}[\w-]{{24}}", re.ASCII)

_in_memory: WeakValueDictionary[bytes, FileContents] = WeakValueDictionary()


def taken_out(entry: Entry) -> tuple[Entry, dict[bytes, bytes]]:
    """A copy of the entry that refers to its large files, and those files' bytes."""
    large = [contents_of(blob) for blob in _blobs(entry) if _goes_apart(blob)]
    if not large:
        return entry, {}
    entry, files = entry.model_copy(deep=True), {}
    for blob, contents in zip(filter(_goes_apart, _blobs(entry)), large, strict=True):
        blob.data = _MARK + hashlib.blake2b(blob.data, digest_size=_DIGEST_BYTES).digest()
        files[blob.data] = _in_memory.setdefault(blob.data, contents).data
    return entry, files


def put_back(entries: Sequence[Entry], files: Files) -> None:
    for blob in (blob for entry in entries for blob in _blobs(entry)) if files else ():
        if blob.data.startswith(_MARK):
            if (contents := files.get(blob.data)) is None:
                raise MissingRecordError
            put_contents(blob, contents)


async def write(db: Connection, session: int, files: dict[bytes, bytes]) -> None:
    for reference, data in files.items():
        await db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", (session, reference, data))


async def read(db: Connection, session: int, stored: Rows) -> Files:
    """Reads the files that the entries refer to."""
    named = {each for _, body in stored for each in _IN_JSON.findall(body)}
    return {each: await _read(db, session, each) for each in map(base64.urlsafe_b64decode, named)}


async def _read(db: Connection, session: int, reference: bytes) -> FileContents | None:
    found = await fetch_one(
        db, "SELECT rowid FROM files WHERE session = ? AND reference = ?", (session, reference)
    )
    if found is None:
        return None
    if (contents := _in_memory.get(reference)) is None:
        (body,) = await fetch_one(db, "SELECT body FROM files WHERE rowid = ?", found)
        contents = _in_memory[reference] = FileContents(body)
    return contents


def _blobs(entry: Entry) -> Iterator[Blob]:
    parts = entry.content.parts if isinstance(entry, Event) and entry.content else ()
    return (part.inline_data for part in parts if part.inline_data)


def _goes_apart(blob: Blob) -> bool:
    """A large file is stored apart, and so is a small one that could be taken for a reference."""
    return len(blob.data) > _LARGE_BYTES or blob.data.startswith(_MARK)
