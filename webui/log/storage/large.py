"""How large values are read and written, so that they hold up nobody else."""

import asyncio
from collections.abc import Callable, Iterable
from sqlite3 import Connection
from typing import Any, TypeVar

from webui.base.concurrency import give_way

from .failures import explained

T = TypeVar("T")

Rows = list[tuple[str, str]]
"""Each is a name or a kind, and its JSON."""

_INLINE_CHARS = 30_000
"""This much is parsed in two milliseconds."""
_FEW_ITEMS = 1000


async def parsed(database_name: str, rows: Rows, parse: Callable[[], T]) -> T:
    """Call it after the transaction."""
    is_small = sum(len(body) for _, body in rows) < _INLINE_CHARS
    with explained(database_name):
        return parse() if is_small else await asyncio.to_thread(parse)


async def let_go(*lists: list[Any]) -> None:
    """Takes long lists apart, since freeing one in one go would hold up every thread."""

    def empty() -> None:
        for items in lists:
            while items:
                items.pop()

    if sum(map(len, lists)) > _FEW_ITEMS:
        await asyncio.to_thread(empty)


def giving_way(body: str) -> str:
    """The JSON libraries hold the interpreter for a whole value."""
    give_way(len(body))
    return body


def insert_sliced(
    db: Connection, table: str, values: tuple[object, ...], size: int, body: Iterable[bytes]
) -> None:
    """For a table whose last column is `body`. As a parameter, SQLite would copy it twice."""
    marks = "?, " * len(values)
    row = db.execute(f"INSERT INTO {table} VALUES ({marks}zeroblob(?))", (*values, size)).lastrowid
    assert row is not None
    with db.blobopen(table, "body", row) as column:
        for each in body:
            column.write(each)
