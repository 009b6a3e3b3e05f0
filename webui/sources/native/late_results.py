"""A tool in a thread cannot be stopped. What it comes to is logged after its turn has ended."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from webui.base.errors import SessionBusyError, TurnscopeError
from webui.log import Event, Failure, Note, Notice, ToolFinished
from webui.log.storage import SessionKey
from webui.log.turns import Turns
from webui.runtime.context import Context
from webui.runtime.context.invocation import snapshot_of

logger = logging.getLogger(__name__)

_BUSY_SECONDS = 0.5
"""How long to wait before looking again at a session that is running another turn."""

_waiting: set[asyncio.Task[None]] = set()


def log_when_done(tool: str, context: Context, result: Callable[[], Awaitable[Event]]) -> None:
    task = asyncio.create_task(_log(tool, context, result))
    _waiting.add(task)
    task.add_done_callback(_waiting.discard)


async def _log(tool: str, context: Context, result: Callable[[], Awaitable[Event]]) -> None:
    try:
        event = snapshot_of(await result())
        texts = [each.text for each in event.turnscope.observations or ()]
        ending = f"It returned: {texts[0]}" if texts else "It returned nothing."
    except Exception as error:
        event, ending = (
            None,
            f"A callback failed on its result: {Failure.from_exception(error).message}",
        )
    message = f"{tool} could not be stopped, and ran to its end. {ending}"
    while True:
        try:
            return await _append(context, event, message)
        except SessionBusyError:
            await asyncio.sleep(_BUSY_SECONDS)
        except TurnscopeError as error:  # The session is deleted, or the disk is full.
            logger.warning("A tool's late result could not be stored: %s", error)
            return None


async def _append(context: Context, event: Event | None, message: str) -> None:
    ctx, call_id = context.get_invocation_context(), context.function_call_id
    sessions = ctx.session_service
    key = SessionKey(ctx.app_name, ctx.user_id, ctx.session.id)._asdict()
    async with sessions.claim(**key):
        if (session := await sessions.get_session(**key)) is None:
            return
        notes: list[Note] = [Notice(code="late_result", message=message)]
        unfinished = {call.id for call in Turns(session.log)[-1].unfinished_calls()}
        if event and call_id and call_id in unfinished:  # Resuming need not run it again.
            notes.insert(0, ToolFinished(call_id=call_id, response=event))
        for note in notes:
            note.invocation_id, note.author = ctx.invocation_id, context.agent_name
            note.branch, note.parent_call_id = ctx.branch, ctx.parent_call_id
            await sessions.append_entry(session, note)
