"""The viewers of one screen. All are sent the same bytes, and a slow one holds nobody up."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from .screen import Patch

_KEPT = 50
"""Patches. Whoever is further behind gets the whole screen instead."""
_PULSE_SECONDS = 10
"""Proxies drop a silent stream, and a phone cannot tell one from a lost connection."""


class Audience:
    def __init__(self) -> None:
        self._whole: Patch = {}
        self._whole_event: bytes | None = None
        self._latest: deque[bytes] = deque(maxlen=_KEPT)
        self._told = 0
        self._news = asyncio.Event()
        self._is_over = False

    def tell(self, patch: Patch, whole: Patch) -> None:
        self._whole, self._whole_event = whole, None
        self._latest.append(_event(patch))
        self._told += 1
        self._wake()

    def dismiss(self) -> None:
        self._is_over = True
        self._wake()

    async def follow(self) -> AsyncIterator[bytes]:
        """Server-sent events, for one viewer."""
        heard = -_KEPT - 1
        while not self._is_over:
            behind, heard, news = self._told - heard, self._told, self._news
            if behind > len(self._latest):
                self._whole_event = self._whole_event or _event(self._whole)
                yield self._whole_event
            else:
                yield b"".join(self._latest[i] for i in range(-behind, 0)) or _event({})
            with suppress(TimeoutError):
                async with asyncio.timeout(_PULSE_SECONDS):
                    await news.wait()
        yield _event({"ended": True})

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()


def _event(patch: Patch) -> bytes:
    return f"data: {json.dumps(patch, ensure_ascii=False)}\n\n".encode()
