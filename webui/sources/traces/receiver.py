"""Takes a project's exports: commits each at once, and reads its traces when they are due."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from webui.base.errors import StaleSessionError, StorageError
from webui.hosting.project import Project
from webui.log.storage import SessionKey, traces
from webui.log.storage.traces import TraceRecord

from .sessions import Round, read_due

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 2.0


class Receiver:
    """Its methods are called on one loop."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._last_round = Round()
        self._arrived = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None

    async def store(self, records: list[TraceRecord], user_id: str = "user") -> None:
        packed = await asyncio.to_thread(traces.pack, records)
        insert = partial(traces.insert, records=packed, user_id=user_id, now=time.time())
        await self._project.services.database.write(insert)

    def read_soon(self) -> None:
        """Has the stored traces read in the background, each when it is due."""
        self._arrived.set()
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read_when_due())

    async def read_all(self) -> None:
        """Reads every trace that has a root or an agent's span, however incomplete it is."""
        while await self._read_some(is_final=True):
            pass

    async def sessions_of(self, records: list[TraceRecord]) -> list[SessionKey]:
        """The sessions that hold these records' traces, the oldest first."""
        ids = {each.trace for each in records}
        return await self._project.services.database.read(partial(traces.sessions_of, ids=ids))

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])
            try:
                await self.read_all()
            except StorageError as error:
                _log.warning("Some traces will be read at the next start. %s", error)

    async def _read_when_due(self) -> None:
        while True:
            self._arrived.clear()
            try:
                due = await self._project.services.database.read(traces.next_due)
                if due is not None and due <= time.time():
                    await self._read_some(is_final=False)
                    continue
            except StorageError as error:
                _log.warning("Traces are stored, but cannot be read yet. %s", error)
                due = time.time() + _RETRY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(due and due - time.time()):
                    await self._arrived.wait()

    async def _read_some(self, *, is_final: bool) -> bool:
        """Returns whether any trace was due."""
        project, size = self._project, self._last_round.next_size
        try:
            done = self._last_round = await read_due(
                project.services.database, project.storage_name, is_final=is_final, size=size
            )
        except StaleSessionError:
            return True  # The same traces are read again, against the session as it is now.
        for key in done.written:
            project.session(key.user_id, key.session_id).wake_followers()
        if done.written:
            project.sessions_changed()
        return done.traces > 0
