"""The one runner of long work, such as a fault sweep or a batch of tests. No tab owns a job."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from aiosqlite import Connection
from pydantic import Field

from webui.base.concurrency import gather, uninterrupted
from webui.base.errors import StorageError, TurnscopeError
from webui.base.keys import redact, seal, unseal
from webui.base.records import Record
from webui.log import Failure
from webui.log.event import new_id
from webui.log.storage import jobs as tables
from webui.log.storage.database import Database, FileDatabase
from webui.log.storage.keys import SessionKey
from webui.log.storage.locks import FileLocks, Release

logger = logging.getLogger(__name__)

MOST_AT_ONCE = 4
"""Tasks that run side by side in one project, whichever jobs they are of."""

State = Literal["waiting", "running", "done", "stopped", "crashed"]


class Task(Record):
    """One unit of a job. A subclass adds what is to be done, and what came of it."""

    state: State = "waiting"
    failure: Failure | None = None
    """The exception, when it has crashed."""
    parts: dict[str, str] = Field(default_factory=dict, exclude=True)
    """What is too large to hold for every task. It is stored with the task's end, and dropped."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")


T = TypeVar("T", bound=Task)


class Job(Record, Generic[T]):
    kind: ClassVar[str]
    """Names the subclass in the database."""

    id: str = Field(default_factory=new_id)
    user_id: str
    created: float = Field(default_factory=time.time)
    tasks: list[T] = Field(default_factory=list)

    @property
    def done(self) -> int:
        return sum(task.is_over for task in self.tasks)

    @property
    def running(self) -> bool:
        return not all(task.is_over for task in self.tasks)

    def stored(self, app_name: str) -> tables.StoredJob:
        key = tables.JobKey(app_name, self.user_id, self.kind)
        body = seal(self.model_dump_json(exclude={"tasks"}, exclude_none=True))
        return tables.StoredJob(key, self.id, body, [*map(_body, self.tasks)])


J = TypeVar("J", bound=Job[Any])


class Jobs:
    """Runs and stores one project's jobs. Use it from one event loop."""

    def __init__(
        self, database: Callable[[], Database], app_name: str, on_change: Callable[[], None]
    ) -> None:
        self._database = database
        self._app_name = app_name
        self._on_change = on_change
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._running: dict[str, Job[Any]] = {}
        self._work: dict[str, asyncio.Task[Any]] = {}

    async def start(
        self, job: Job[T], perform: Callable[[T], Awaitable[None]], *, at_once: int = 1
    ) -> None:
        """Returns once the job is stored. `perform` fills a task in, and is cancelled by Stop.

        One task at a time, the default, spares a provider's rate limit.
        """
        stored = job.stored(self._app_name)
        await self._database().write(lambda db: tables.insert(db, stored))
        self._launch(job, perform, at_once, self._claim(job))

    async def go_on(
        self,
        job: Job[T],
        perform: Callable[[T], Awaitable[None]],
        is_owed: Callable[[T], bool],
        *,
        at_once: int = 1,
    ) -> None:
        """Performs the tasks that are still owed, after a Stop or a restart."""
        release = self._claim(job)
        try:
            # Another tab, or process, may have gone on since this copy was read.
            job.tasks = (await self.get(type(job), job.user_id, job.id)).tasks
        except BaseException:
            release()
            raise
        for task in filter(is_owed, job.tasks):
            task.state = "waiting"
        self._launch(job, perform, at_once, release)

    async def delete(self, job: Job[Any]) -> None:
        release = self._claim(job)
        try:
            await self._database().write_from_reserve(lambda db: tables.delete(db, job.id))
        finally:
            release()
        self._on_change()

    def keep_running(self, work: Coroutine[Any, Any, Any], name: str) -> asyncio.Task[Any]:
        """Holds on to work that must outlive the tab that began it."""
        task = self._work[name] = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._work.pop(name))
        return task

    def stop(self, job: Job[Any]) -> None:
        if work := self._work.get(job.id):
            work.cancel()

    async def wait(self, job: Job[Any]) -> None:
        if work := self._work.get(job.id):
            await asyncio.wait([work])

    async def stop_all(self, patience: float) -> None:
        if work := list(self._work.values()):
            for each in work:
                each.cancel()
            await asyncio.wait(work, timeout=patience)

    async def history(
        self,
        kind: type[J],
        user_id: str,
        limit: int = 1,
        *,
        session_id: str | None = None,
        with_tasks: bool = True,
    ) -> list[J]:
        """Newest first. What another process, or an earlier one, left undone reads as stopped.

        A `limit` of -1 is none. `session_id` picks among the jobs that have such a field.
        """
        key, running = tables.JobKey(self._app_name, user_id, kind.kind), dict(self._running)

        async def read(db: Connection) -> list[J]:
            rows = await tables.newest_first(db, key, limit, session_id)
            if not with_tasks:
                return [kind.model_validate_json(unseal(body, with_keys=False)) for _, body in rows]
            return [
                cast(J, running.get(id)) or await _read(db, kind, id, body) for id, body in rows
            ]

        return await self._database().read(read)

    async def get(self, kind: type[J], user_id: str, job_id: str) -> J:
        if isinstance(job := self._running.get(job_id), kind):
            return job

        async def read(db: Connection) -> J:
            body = await tables.find(db, tables.JobKey(self._app_name, user_id, kind.kind), job_id)
            if body is None:
                raise _gone()
            return await _read(db, kind, job_id, body)

        return await self._database().read(read)

    async def part(self, job: Job[Any], position: int, name: str) -> str:
        found = await self._database().read(lambda db: tables.read_part(db, job.id, position, name))
        if found is None:
            raise _gone()
        return found

    def _claim(self, job: Job[Any]) -> Release:
        """Holds off other tabs and processes, which would do the same tasks a second time."""
        database, key = self._database(), SessionKey(self._app_name, job.kind, job.id)
        if not isinstance(database, FileDatabase):
            return lambda: None
        locks = FileLocks(database.path)
        if not (release := locks.acquire(key)):
            raise TurnscopeError(
                "These runs are under way, here or in another process.",
                remedy="Wait for them, or stop them there.",
                case="job_busy",
            )

        def release_for_good() -> None:
            release()
            locks.discard(key)

        return release_for_good

    def _launch(
        self, job: Job[T], perform: Callable[[T], Awaitable[None]], at_once: int, release: Release
    ) -> None:
        self._running[job.id] = job
        work = self.keep_running(self._run(job, perform, at_once), job.id)
        work.add_done_callback(lambda _: self._end(job, release))
        self._on_change()

    async def _run(
        self, job: Job[T], perform: Callable[[T], Awaitable[None]], at_once: int
    ) -> None:
        waiting = ((at, task) for at, task in enumerate(job.tasks) if not task.is_over)

        async def work() -> None:
            for position, task in waiting:
                async with self._slots:
                    await self._perform(job, position, task, perform)

        await gather(work() for _ in range(at_once))

    async def _perform(
        self, job: Job[T], position: int, task: T, perform: Callable[[T], Awaitable[None]]
    ) -> None:
        task.state = "running"
        self._on_change()
        state: State = "stopped"
        try:
            await perform(task)
            state = "done"
        except Exception as error:  # One task's crash is shown, and the others go on.
            state, task.failure = "crashed", Failure.from_exception(error)
        finally:
            await uninterrupted(self._store(job, position, task, state))

    async def _store(self, job: Job[T], position: int, task: T, state: State) -> None:
        """A task shows as done only once its parts can be read."""
        parts = {name: await asyncio.to_thread(redact, part) for name, part in task.parts.items()}
        row = job.id, position, _body(task.model_copy(update={"state": state})), parts
        task.parts = {}
        try:
            await self._database().write(lambda db: tables.update_task(db, *row))
            task.state = state
        except StorageError as error:
            logger.error("A job's result could not be stored: %s", error)
            task.state, task.failure = "crashed", Failure.from_exception(error)
            self.stop(job)  # The rest would be paid for, and lost too.

    def _end(self, job: Job[Any], release: Release) -> None:
        release()
        _give_up(job)
        del self._running[job.id]
        self._on_change()


async def _read(db: Connection, kind: type[J], job_id: str, body: str) -> J:
    body = unseal(body, with_keys=True)  # A job that goes on must send what it was given.
    job = kind.model_validate_json(await tables.with_tasks(db, job_id, body))
    _give_up(job)
    return job


def _gone() -> TurnscopeError:
    return TurnscopeError("These results are not stored.", remedy="They may have been deleted.")


def _body(task: Task) -> str:
    return redact(task.model_dump_json(exclude_none=True))


def _give_up(job: Job[Any]) -> None:
    for task in job.tasks:
        if not task.is_over:
            task.state = "stopped"
