"""Spaces out the calls of one account, across sessions, apps and threads."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable

from webui.log import Note, Paced

from .settings import Endpoint

_MINUTE = 61
"""A second to spare, since the provider times a request's arrival and we time its departure."""

_WORTH_A_NOTE = 0.1

_lock = threading.Lock()
_next_slots: dict[tuple[str, str | None], float] = {}


async def pace(endpoint: Endpoint, rpm: float, report: Callable[[Note], Awaitable[None]]) -> None:
    """Returns when this call's turn has come."""
    account = (endpoint.base_url, endpoint.api_key)
    with _lock:
        now = time.monotonic()
        slot = max(now, _next_slots.get(account, now))
        following = _next_slots[account] = slot + _MINUTE / rpm
    try:
        if slot - now >= _WORTH_A_NOTE:
            await report(Paced(wait=slot - now, rpm=rpm))
        await asyncio.sleep(slot - time.monotonic())
    except asyncio.CancelledError:
        with _lock:
            if _next_slots[account] == following:
                _next_slots[account] = slot
        raise
