"""Asks a judge where a stored turn went wrong, and keeps what it said."""

from functools import partial
from typing import Self

from webui.base.errors import SessionBusyError
from webui.hosting.jobs import Job, Task
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.log.storage import SessionInfo
from webui.log.turns import Turns

from .asking import ask_judge, judge_settings
from .opinion import Opinion


class Asked(Task):
    opinion: Opinion | None = None


class Review(Job[Asked]):
    """One call to the judge. It is a job, so it outlives its tab and is stored."""

    kind = "review"

    session_id: str
    turn_number: int
    model: str

    @classmethod
    async def start(cls, session: HostedSession, seq: int, model: str | None = None) -> Self:
        """Reviews the turn that holds that row. The judge sees nothing that came after it."""
        project, log = session.project, await session.read()
        turn = Turns(log).holding(seq)
        if turn.ended is None:
            raise SessionBusyError("This turn is still running.", remedy="Wait for it, or stop it.")
        settings = judge_settings(project, model)
        review = cls(
            user_id=session.user_id,
            session_id=session.id,
            turn_number=turn.started.number,
            model=settings.endpoint_for().model,
            tasks=[Asked()],
        )
        ask = partial(ask_judge, settings, log[: turn.entries[-1].seq])

        async def perform(task: Asked) -> None:
            task.opinion = await ask()

        await project.jobs.start(review, perform)
        return review

    @classmethod
    async def all_of(cls, project: Project, session: SessionInfo) -> list[Self]:
        """Newest first, without those of a deleted session that had this id."""
        found = await project.jobs.history(cls, session.user_id, -1, session_id=session.id)
        return [each for each in found if each.created >= session.created]
