"""Asks a judge where a stored turn went wrong, and keeps what it said."""

from functools import partial

from webui.base.errors import SessionBusyError
from webui.hosting.reviews import Asked, Review
from webui.hosting.session import HostedSession
from webui.log.turns import Turns

from .asking import ask_judge, judge_settings


async def start_review(session: HostedSession, seq: int, model: str | None = None) -> Review:
    """Reviews the turn that holds that row. The judge sees nothing that came after it."""
    project, log = session.project, await session.read()
    turn = Turns(log).holding(seq)
    if turn.ended is None:
        raise SessionBusyError("This turn is still running.", remedy="Wait for it, or stop it.")
    settings = judge_settings(project, model)
    review = Review(
        user_id=session.user_id,
        session_id=session.id,
        turn_number=turn.started.number,
        model=settings.endpoint_for().model,
    )
    ask = partial(ask_judge, settings, log[: turn.entries[-1].seq])

    async def perform(task: Asked) -> None:
        task.opinion = await ask()

    await project.jobs.start(review, perform)
    return review


async def reviews_of(session: HostedSession) -> list[Review]:
    """Newest first."""
    return await session.project.jobs.history(Review, session.user_id, -1, session_id=session.id)
