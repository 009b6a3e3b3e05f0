"""Fetching rows, and parsing the JSON in them."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from aiosqlite import Connection

from .failures import explained

T = TypeVar("T")

Rows = list[tuple[str, str]]
"""Each row holds a name or a kind, and its JSON."""

_INLINE_CHARS = 30_000
"""Up to this much JSON is parsed in two milliseconds, which is not worth a thread."""


async def fetch_all(db: Connection, sql: str, parameters: Any = ()) -> list[Any]:
    return list(await db.execute_fetchall(sql, parameters))


async def fetch_one(db: Connection, sql: str, parameters: Any = ()) -> Any:
    """The query's only row, or None if it has none."""
    return next(iter(await db.execute_fetchall(sql, parameters)), None)


async def parsed(database_name: str, rows: Rows, parse: Callable[[], T]) -> T:
    """Calls `parse`, in a thread if the rows are long."""
    is_small = sum(len(body) for _, body in rows) < _INLINE_CHARS
    with explained(database_name):
        return parse() if is_small else await asyncio.to_thread(parse)
