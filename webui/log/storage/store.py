"""Everything that is done with stored sessions. Each method is one transaction."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeGuard, TypeVar

from aiosqlite import Connection

from webui.base.errors import StaleSessionError, StorageError
from webui.base.plain import plain_text

from .. import Entry, Event, Failure, InitialState, TurnEnded
from ..event import new_id
from ..exchange import Exchange
from . import catalog, drafts, dump, exchanges, jobs, log, requests, search, state
from .catalog import SessionInfo
from .database import Database, FileDatabase
from .dump import SessionDump
from .keys import SessionKey
from .locks import FileLocks, ProcessLocks
from .rows import Rows, parsed
from .search import SearchHit
from .unstored import Unstored

T = TypeVar("T")

_FEW_ENTRIES = 100


class LoadedSession(NamedTuple):
    info: SessionInfo
    state: dict[str, Any]
    log: list[Entry]
    events: list[Event]


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.unstored: dict[SessionKey, Unstored] = {}
        """What a failed write has lost, until the log takes it or the next turn begins."""
        self._logs = log.LogCache()
        self._requests = requests.RequestWriter(database)
        self._locks = (
            FileLocks(database.path) if isinstance(database, FileDatabase) else ProcessLocks()
        )

    async def close(self) -> None:
        await self._database.close()
        # Another file may be there at the next use.
        self._logs, self._requests = log.LogCache(), requests.RequestWriter(self._database)

    async def create(
        self, key: SessionKey, initial_state: dict[str, Any], *, isolated: bool = False
    ) -> LoadedSession:
        first = [log.Row.of(InitialState(state=initial_state), 1)] if initial_state else []

        async def work(db: Connection) -> tuple[SessionInfo, Rows]:
            info = await catalog.insert(db, key, isolated=isolated)
            for row in first:
                await self._insert(db, info, row)
            return info, await state.rows(db, info)

        info, values = await self._database.write(work)
        entries = [row.entry for row in first]
        return LoadedSession(info, await self._state(values), entries, [])

    async def load(self, key: SessionKey) -> LoadedSession | None:
        async def work(
            db: Connection,
        ) -> tuple[SessionInfo, Rows, log.LoadedLog, int, log.Unparsed] | None:
            if (info := await catalog.find(db, key)) is None:
                return None
            known = self._logs.of(info)
            after = len(known.log)
            news = await log.read(db, info, after, None)
            return info, await state.rows(db, info), known, after, news

        if (found := await self._database.read(work)) is None:
            return None
        info, values, known, after, news = found
        entries, events = await self._parsed(news.rows, partial(known.extended, after, news))
        return LoadedSession(info, await self._state(values), entries, events)

    async def delete(self, key: SessionKey, *, unless_busy: bool = False) -> None:
        """Deletes in two steps, of which the first is small enough for a full disk."""

        async def work(db: Connection) -> None:
            if unless_busy:
                if not (release := self._locks.acquire(key)):
                    raise key.busy()
                release()
            await catalog.mark_deleted(db, key)
            await jobs.delete_of_session(db, key)
            self._locks.discard(key)

        await self._database.write_from_reserve(work)
        self.unstored.pop(key, None)
        with suppress(StorageError):  # The session is gone. The next deletion takes its rows.
            await self._database.write_from_reserve(catalog.purge)

    async def append(
        self, key: SessionKey, entry: Entry, *, after: int | None, committed: Callable[[], None]
    ) -> None:
        """Refuses the entry if `after` is given and the log no longer ends there."""

        async def work(db: Connection) -> None:
            info, has_drafts = await catalog.require_with_drafts(db, key)
            if after is not None and after != info.last_seq:
                raise StaleSessionError(
                    f"Session {key.session_id!r} has changed since this copy of it was read.",
                    remedy="Read it again with get_session.",
                )
            await self._insert(db, info, row or log.Row.of(entry, info.last_seq + 1))
            if has_drafts:
                await drafts.drop_ended(db, info, entry)

        try:
            row = None if after is None else log.Row.of(entry, after + 1)
            await self._database.write(work, committed=lambda _: committed())
        except Exception as error:
            log.set_seq(entry, 0)
            if isinstance(error, StorageError) and _is_reply(entry):
                self.unstored.setdefault(key, Unstored(Failure.from_exception(error))).keep(entry)
            raise

    async def append_draft(self, key: SessionKey, piece: Event) -> None:
        """Keeps more of a streaming reply, for the case that the process dies."""

        async def work(db: Connection) -> None:
            await drafts.append(db, await catalog.require(db, key), piece)

        await self._database.write(work)

    async def add_exchanges(self, key: SessionKey, ended: list[tuple[Exchange, str]]) -> None:
        """Commits a watched program's calls. Each comes with the id of its conversation."""
        packed = [exchanges.pack(exchange) for exchange, _ in ended]

        async def work(db: Connection) -> None:
            session = (await catalog.require(db, key)).number
            for (exchange, conversation), body in zip(ended, packed, strict=True):
                parts = await self._requests.write_parts(
                    db, session, conversation, exchange.request
                )
                await exchanges.insert(db, session, exchange.id, body, parts)

        await self._database.write(work)

    async def exchanges(self, key: SessionKey, seqs: range | None) -> list[Exchange]:
        """The exchanges of these entries or, with None, those that are not in the log yet."""

        async def work(db: Connection) -> list[Exchange]:
            session = (await catalog.require(db, key)).number
            stored = await exchanges.read(db, session, seqs)
            return await exchanges.with_requests(db, session, stored) if stored else []

        return await self._database.read_at_length(work)

    async def has_unread_exchanges(self, info: SessionInfo) -> bool:
        return await self._database.read(lambda db: exchanges.has_unread(db, info.number))

    async def mark_exchanges_read(self, info: SessionInfo) -> None:
        await self._database.write(lambda db: exchanges.mark_read(db, info.number))

    @asynccontextmanager
    async def claim(self, key: SessionKey, *, ends_open_turn: bool = True) -> AsyncIterator[None]:
        """Holds the session for a turn. One that a dead process left open is ended first."""
        with ExitStack() as held:

            async def work(db: Connection) -> None:
                if not (release := self._locks.acquire(key)):
                    raise key.busy()
                held.callback(release)
                if ends_open_turn:
                    await self._close_open_turn(db, key)

            await self._database.write(work)
            self.unstored.pop(key, None)
            yield

    async def settle(self, key: SessionKey) -> TurnEnded | None:
        """Ends a turn that a dead process left open, and leaves a running one alone."""

        # Locks are only ever taken inside a write transaction, so no claim can meet this probe.
        async def work(db: Connection) -> TurnEnded | None:
            if not (release := self._locks.acquire(key)):
                return None
            release()
            return await self._close_open_turn(db, key)

        info = await self.info(key)
        ended = await self._database.write(work) if info and info.turn_open else None
        if ended:
            self.unstored.pop(key, None)
        return ended

    async def info(self, key: SessionKey) -> SessionInfo | None:
        return await self._database.read(lambda db: catalog.find(db, key))

    async def forerunner(self, fork: SessionInfo, session_id: str | None) -> SessionInfo | None:
        """A session that the fork came from. None if it is gone, even if a later one has its id."""
        found = await self.info(fork.key._replace(session_id=session_id)) if session_id else None
        return found if found and found.created < fork.created else None

    async def infos(self, app_name: str, user_id: str | None = None) -> list[SessionInfo]:
        """Lists the sessions, newest first."""
        return await self._database.read(lambda db: catalog.newest_first(db, app_name, user_id))

    async def overviews(self, app_name: str, user_id: str | None) -> list[LoadedSession]:
        """Lists the sessions, newest first, with their state but not their logs."""

        async def work(db: Connection) -> list[LoadedSession]:
            return [
                LoadedSession(info, await state.read(db, info), [], [])
                for info in await catalog.newest_first(db, app_name, user_id)
            ]

        return await self._database.read(work)

    async def rename(self, key: SessionKey, title: str) -> None:
        async def work(db: Connection) -> None:
            info = await catalog.require(db, key)
            if name := plain_text(title).strip():
                info.title, info.renamed = name, True
            await catalog.update(db, info)

        await self._database.write(work)

    async def state(self, key: SessionKey) -> dict[str, Any]:
        return await self._state(await self._read(key, state.rows))

    async def shared_state(self, app_name: str, user_id: str) -> dict[str, Any]:
        """The `user:` and `app:` state that a new session would begin with."""
        return await self._database.read(lambda db: state.read_shared(db, app_name, user_id))

    async def read(
        self,
        key: SessionKey,
        after: int = 0,
        through: int | None = None,
        *,
        with_keys: bool = False,
    ) -> list[Entry]:
        """Keys read `[redacted]`, unless the entries are to be given to the app again."""
        found = await self._read(key, lambda db, info: log.read(db, info, after, through))
        return await self._parsed(found.rows, partial(found.parse, with_keys=with_keys))

    async def tail(self, key: SessionKey, count: int) -> list[Entry]:
        return await self._entries(
            key, lambda db, info: log.read(db, info, info.last_seq - count, None)
        )

    async def entry(self, key: SessionKey, seq: int) -> Entry | None:
        return next(iter(await self.read(key, seq - 1, seq)), None)

    async def request(self, key: SessionKey, seq: int) -> dict[str, Any] | None:
        async def work(db: Connection) -> dict[str, Any] | None:
            info = await catalog.find(db, key)
            return await requests.read(db, info.number, seq) if info else None

        return await self._database.read(work)

    async def requests(self, key: SessionKey, seqs: Collection[int]) -> dict[int, dict[str, Any]]:
        """Many requests at once. They share their messages, so they must not be changed."""

        async def work(db: Connection) -> dict[int, dict[str, Any]]:
            session = (await catalog.require(db, key)).number
            stored = [each for each in await requests.listed(db, session) if each.seq in seqs]
            bodies = await requests.read_many(db, session, stored)
            return {each.seq: body for each, body in zip(stored, bodies, strict=True)}

        return await self._database.read_at_length(work)

    async def search(
        self, app_name: str, user_id: str | None, query: str, limit: int = 50
    ) -> list[SearchHit]:
        return await self._database.read_at_length(
            lambda db: search.search(db, app_name, user_id, plain_text(query), limit)
        )

    async def dump(
        self, key: SessionKey, *, through_seq: int | None = None, with_keys: bool = False
    ) -> SessionDump:
        async def work(db: Connection) -> SessionDump:
            return await dump.dump(db, await catalog.require(db, key), through_seq, with_keys)

        return await self._database.read_at_length(work)

    async def jobs_of(self, key: SessionKey, kind: str) -> list[str]:
        """Returns the JSON of the session's jobs of that kind, oldest first."""

        async def work(db: Connection) -> list[str]:
            wanted = jobs.JobKey(key.app_name, key.user_id, kind)
            found = await jobs.newest_first(db, wanted, -1, key.session_id)
            return [await jobs.with_tasks(db, *each) for each in reversed(found)]

        return await self._database.read(work)

    async def restore(
        self, key: SessionKey, dumped: SessionDump, its_jobs: Sequence[jobs.StoredJob] = ()
    ) -> SessionInfo:
        """Makes a new, isolated session from a dump."""
        rows = await self._rows_of(dumped)

        async def work(db: Connection) -> SessionInfo:
            for job in its_jobs:
                await jobs.insert(db, job)
            return await dump.restore(db, key, dumped, rows)

        return await self._database.write(work)

    async def fork(
        self,
        key: SessionKey,
        *,
        through_seq: int,
        label: str | None = None,
        fork_settings: str | None = None,
        session_id: str | None = None,
        parent_id: str | None = None,
    ) -> SessionInfo:
        """Makes a new, isolated session that is this one as it was after an entry."""
        dumped = await self.dump(key, through_seq=through_seq, with_keys=True)
        dumped.created = dumped.fork = None
        rows = await self._rows_of(dumped)

        async def work(db: Connection) -> SessionInfo:
            info = await dump.restore(
                db, key._replace(session_id=session_id or new_id()), dumped, rows
            )
            info.parent_id, info.fork_seq = parent_id or key.session_id, info.last_seq
            info.label, info.fork_settings = label, fork_settings
            await catalog.update(db, info)
            return info

        return await self._database.write(work)

    async def _rows_of(self, dumped: SessionDump) -> list[log.Row]:
        """The rows are made before the transaction, since other turns' writes wait for that."""

        def make() -> list[log.Row]:
            return [log.Row.of(entry, seq) for seq, entry in enumerate(dumped.log, 1)]

        return await asyncio.to_thread(make) if len(dumped.log) > _FEW_ENTRIES else make()

    async def _read(
        self, key: SessionKey, read: Callable[[Connection, SessionInfo], Awaitable[T]]
    ) -> T:
        async def work(db: Connection) -> T:
            return await read(db, await catalog.require(db, key))

        return await self._database.read(work)

    async def _entries(
        self, key: SessionKey, read: Callable[[Connection, SessionInfo], Awaitable[log.Unparsed]]
    ) -> list[Entry]:
        found = await self._read(key, read)
        return await self._parsed(found.rows, found.parse)

    async def _state(self, rows: Rows) -> dict[str, Any]:
        return await self._parsed(rows, partial(state.parse, rows))

    async def _parsed(self, rows: Rows, parse: Callable[[], T]) -> T:
        return await parsed(self._database.name, rows, parse)

    async def _append(self, db: Connection, info: SessionInfo, entry: Entry) -> None:
        await self._insert(db, info, log.Row.of(entry, info.last_seq + 1))
        await drafts.drop_ended(db, info, entry)

    async def _insert(self, db: Connection, info: SessionInfo, row: log.Row) -> None:
        entry = row.entry
        await log.append(db, info, [row])
        await catalog.update(db, info)
        await state.write(db, info, row.state)
        if (call := log.model_call(entry)) and call.request is not None:
            await self._requests.write(db, info.number, entry.seq, entry.author, call.request)
        else:
            await exchanges.attach(db, info.number, entry)

    async def _close_open_turn(self, db: Connection, key: SessionKey) -> TurnEnded | None:
        info = await catalog.find(db, key)
        if info is None or info.open_turn_seq is None:
            return None
        started, *_ = entries = (await log.read(db, info, info.open_turn_seq - 1, None)).parse()
        unstored = self.unstored.get(key)
        for reply in unstored.replies if unstored else ():
            await self._append(db, info, reply.model_copy(deep=True))
        for reply in await drafts.cut_short(db, info):
            await self._append(db, info, reply)
            entries.append(reply)
        if unstored:
            await self._append(db, info, unstored.error_event(started))
        ended = TurnEnded(
            outcome="failed" if unstored else "interrupted",
            invocation_id=started.invocation_id,
            author=started.author,
            timestamp=entries[-1].timestamp,  # The last sign of life.
        )
        await self._append(db, info, ended)
        return ended


def _is_reply(entry: Entry) -> TypeGuard[Event]:
    return isinstance(entry, Event) and bool(entry.text) and entry.author != "user"
