"""A digest of each of a project's sessions, brought up to date in a thread of its own."""

import asyncio
import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from webui.base.errors import StorageError
from webui.insights.digest import Digest, Digester
from webui.insights.flags import Corrections
from webui.insights.overview import Overview
from webui.log import Failure
from webui.log.storage import SessionInfo, digests
from webui.log.storage.digests import DigestRow
from webui.log.storage.log import Unparsed
from webui.log.storage.rows import parsed

from .services import StoredServices

_SLICE = 100
"""This many entries are read at a time, so that other reads get their turn."""
_SHORT_LOGS = 32
"""Logs of at most one slice are read this many at a time. Traces make thousands of them."""
_ROUND_SECONDS = 1.0
"""After this long, digests are stored and announced, and the newest sessions go first again."""
_LONG_LOG = 300
"""The latest log with more entries than this keeps its `Digester`, to go on from there."""
_CLOSE_SECONDS = 3


@dataclass(slots=True)
class _Edition:
    """An edition holds the digests of one set of rules. The table keeps them for the next start."""

    rules: str
    corrections: Corrections
    rows: dict[int, DigestRow]
    failures: dict[int, tuple[int, Failure]] = field(default_factory=dict)
    """For each session that could not be read, this holds its length then and the error."""
    kept: dict[int, Digester] = field(default_factory=dict)

    def drop_unfounded(self, sessions: list[SessionInfo]) -> None:
        """An import's entries are no longer copies once their original is deleted."""
        existing = {None, *(info.number for info in sessions)}
        self.rows = {
            number: row
            for number, row in self.rows.copy().items()
            if number in existing and row.original in existing
        }

    def is_behind(self, info: SessionInfo) -> bool:
        row, failed = self.rows.get(info.number), self.failures.get(info.number)
        return _settled(info) > max(row.through if row else 0, failed[0] if failed else 0)


@dataclass(frozen=True, slots=True)
class Reading:
    """The overview at one moment, and the sessions that it leaves out."""

    overview: Overview
    waiting: int
    """This many sessions have turns that the overview does not count yet."""
    unreadable: list[tuple[SessionInfo, Failure]]


class SessionIndex:
    """The index digests sessions only when asked, and calls `on_change` when it has new digests."""

    def __init__(
        self,
        services: Callable[[], StoredServices],
        app_name: str,
        corrections: Callable[[], Corrections],
        on_change: Callable[[], None],
    ) -> None:
        self._services, self._app_name = services, app_name
        self._corrections, self._on_change = corrections, on_change
        self._edition: _Edition | None = None
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._wanted = self._closed = False

    def row(self, info: SessionInfo) -> DigestRow | None:
        """Returns the session's digest as of the last `refresh`, which may lack the latest
        turns."""
        return self._edition.rows.get(info.number) if self._edition else None

    async def refresh(self) -> None:
        """Loads the stored digests, and starts to make the missing ones in the background."""
        await self._current_edition()
        self._wake()

    async def catch_up(self, sessions: list[SessionInfo]) -> dict[int, Failure]:
        """Digests these sessions now, and returns the errors of the unreadable ones, by number."""
        edition = await self._current_edition()
        edition.drop_unfounded(await self._services().store.infos(self._app_name))
        while await self._digest_some(edition, sessions) and edition is self._edition:
            pass
        return {number: failure for number, (_, failure) in edition.failures.copy().items()}

    async def read(self) -> Reading:
        """The overview of what is digested so far, of all users' sessions."""
        edition = await self._current_edition()
        sessions = await self._services().store.infos(self._app_name)
        existing = {None, *(info.number for info in sessions)}
        rows = [(info, row) for info in sessions if (row := edition.rows.get(info.number))]
        sound = [(info, row) for info, row in rows if row.original in existing]
        waiting = sum(map(edition.is_behind, sessions)) + len(rows) - len(sound)
        failed = edition.failures.copy()
        unreadable = [(info, failed[info.number][1]) for info in sessions if info.number in failed]
        overview = await asyncio.to_thread(Overview, [(info, row.body) for info, row in sound])
        if waiting:
            self._wake()
        return Reading(overview, waiting, unreadable)

    async def close(self) -> None:
        self._closed = True
        if worker := self._worker:
            await asyncio.to_thread(worker.join, _CLOSE_SECONDS)

    async def _current_edition(self) -> _Edition:
        corrections = self._corrections()
        if not self._edition or self._edition.corrections != corrections:
            rules = await asyncio.to_thread(_fingerprint, corrections)
            rows = await self._services().database.read(partial(digests.read, rules=rules))
            if not self._edition or self._edition.rules != rules:
                self._edition = _Edition(rules, corrections, rows)
                self._on_change()
        return self._edition

    def _wake(self) -> None:
        with self._lock:
            self._wanted = True
            if not (self._worker or self._closed):
                work = partial(asyncio.run, self._work())
                self._worker = threading.Thread(target=work, name="index", daemon=True)
                self._worker.start()

    def _goes_on(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted and not self._closed, False
            if not wanted:
                self._worker = None
            return wanted

    # In the index's thread

    async def _work(self) -> None:
        while self._goes_on():
            # Whoever reads the sessions, or this index, is told of a database in trouble. And
            # digests that it will not take are still in memory.
            with suppress(StorageError):
                while self._edition and await self._round(self._edition):
                    pass

    async def _round(self, edition: _Edition) -> bool:
        if self._closed:
            return False
        sessions = await self._services().store.infos(self._app_name)
        edition.drop_unfounded(sessions)
        return await self._digest_some(edition, sessions)

    async def _digest_some(self, edition: _Edition, sessions: list[SessionInfo]) -> bool:
        """Digests sessions for about a second. Returns whether any needed it."""
        behind = [] if self._closed else list(filter(edition.is_behind, sessions))
        made, until = list[DigestRow](), time.monotonic() + _ROUND_SECONDS
        short: dict[int, Unparsed] = {}
        for at, info in enumerate(behind):
            try:
                if at % _SHORT_LOGS == 0:
                    few = [each for each in behind[at : at + _SHORT_LOGS] if _is_short(each)]
                    read = partial(digests.short_logs, infos=few)
                    short = await self._services().database.read(read) if few else {}
                if row := await self._digest(edition, info, short.get(info.number)):
                    edition.rows[info.number] = row
                    edition.failures.pop(info.number, None)
                    made.append(row)
            except Exception as error:  # The overview names the session, and counts the others.
                edition.failures[info.number] = _settled(info), Failure.from_exception(error)
            if time.monotonic() > until or self._closed:
                break
        if behind and not self._closed:
            self._on_change()
            with suppress(StorageError):
                write = partial(digests.write, rules=edition.rules, rows=made)
                await self._services().database.write(write)
        return bool(behind)

    async def _digest(
        self, edition: _Edition, info: SessionInfo, whole: Unparsed | None
    ) -> DigestRow | None:
        """Returns None if the index was closed, or the rules changed, in the meantime.

        `whole` is the log, if it has been read already.
        """
        services, through = self._services(), _settled(info)
        digester = edition.kept.pop(info.number, None)
        if earlier := edition.rows.get(info.number):
            copied, original = earlier.copied, earlier.original
            digester = digester or Digester(
                copied, Digest.model_validate_json(earlier.body), earlier.through
            )
        else:
            copied, original = info.fork_seq or 0, None
            if info.isolated:
                find = partial(digests.copied_from, info=info)
                copied, original = await services.database.read(find)
            digester = Digester(copied)
        request = partial(services.store.request, info.key)
        for after in range(digester.last_seq, through, _SLICE):
            if whole:
                entries = (await parsed(services.database.name, whole.rows, whole.parse))[
                    after:through
                ]
            else:
                entries = await services.store.read(info.key, after, min(after + _SLICE, through))
            for entry in entries:
                if self._closed or edition is not self._edition:
                    return None
                if (miss := digester.add(edition.corrections.correct(entry))) and miss.previous:
                    requests = await request(miss.seq), await request(miss.previous.seq)
                    digester.add_miss(miss, *requests)
        if earlier and through > _LONG_LOG:
            edition.kept = {info.number: digester}
        model, body = next(reversed(digester.calls.models), None), digester.digest()
        return DigestRow(
            info.number, through, copied, original, model, digester.problems, body.model_dump_json()
        )


def _is_short(info: SessionInfo) -> bool:
    return info.last_seq <= _SLICE


def _settled(info: SessionInfo) -> int:
    """The last entry that is not part of a running turn."""
    return info.last_seq if info.open_turn_seq is None else info.open_turn_seq - 1


def _fingerprint(corrections: Corrections) -> str:
    """Hashes all that a digest depends on besides its log. The time zone decides what a day is."""
    return hashlib.sha256(repr((_our_rules(), corrections, time.tzname)).encode()).hexdigest()[:16]


@cache
def _our_rules() -> str:
    """Hashes the rules' source code, so that nobody has to remember to raise a version."""
    package = Path(__file__).parents[1]
    folders = ("base", "log", "dialects", "insights")
    paths = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
