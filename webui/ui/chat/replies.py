"""What the user can do about a turn: approve, reply, resume, run it again, rewind."""

import json
from typing import Any

from webui.base import errors
from webui.base.errors import TurnscopeError
from webui.log import Event
from webui.log.content import Content, FunctionResponse, Part
from webui.log.pending import REQUEST_INPUT, PendingCall
from webui.log.turns import Run
from webui.ui import extend
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t

from ..extend import Target


def handle_replies(page: Page) -> None:
    async def approve(data: dict[str, str]) -> None:
        await _respond(page, _pending(page, data), {"confirmed": data["confirmed"] == "true"})

    async def reply(data: dict[str, str]) -> None:
        pending = _pending(page, data)
        await _respond(page, pending, _read_reply(data["value"], pending))

    page.on("approve", approve)
    page.on("reply", reply)
    page.on(
        "resume",
        lambda _: commands.start_turn(page, invocation_id=page.view.turns.runs[-1].invocation_id),
    )
    page.on("run_again", lambda _: run_last_turn_again(page))


def last_question(view: SessionView) -> Event | None:
    """The message that began the last turn."""
    turn = next((turn for turn in reversed(view.turns) if not turn.started.resumed), None)
    return turn.message if turn and not turn.rewound else None


async def run_last_turn_again(page: Page) -> None:
    """Rewinds first, so that the model is not asked the question twice."""
    question, session = last_question(page.view), page.session
    if question and question.content and session and await commands.may_send(page):
        await session.rewind(question.invocation_id)
        await commands.start_turn(page, question.content.model_copy(deep=True))


def _live_run(page: Page, target: Target) -> Run | None:
    run = page.view.turns.run_at(target.seq)
    return run if run and not (run.rewound or page.running) else None


def _in_last_turn(page: Page, target: Target) -> bool:
    run = _live_run(page, target)
    return bool(run and run is page.view.turns.runs[-1] and last_question(page.view))


@extend.action("error", "common.retry", when=_in_last_turn, order=10)
async def retry(page: Page, target: Target) -> None:
    """After a failed model call the turn goes on from there, so that no tool runs twice."""
    error = target.entry
    failure = error.turnscope.failure if isinstance(error, Event) else None
    kind = getattr(errors, failure.error_type, None) if failure else None
    if (
        page.project.can("resume")
        and isinstance(kind, type)
        and issubclass(kind, errors.ModelError)
    ):
        await commands.start_turn(page, invocation_id=error.invocation_id)
    else:
        await run_last_turn_again(page)


@extend.action("user", "chat.rewind", when=_live_run, order=80)
async def _rewind(page: Page, target: Target) -> None:
    session = page.session
    if session and await kit.confirm(t("chat.rewind_question"), t("chat.rewind")):
        await session.rewind(target.entry.invocation_id)
        page.set_draft(target.entry.text if isinstance(target.entry, Event) else "")


def _pending(page: Page, data: dict[str, str]) -> PendingCall:
    if data["call"] not in page.view.pending:
        raise TurnscopeError(t("chat.already_answered"))
    return page.view.pending[data["call"]]


async def _respond(page: Page, pending: PendingCall, response: dict[str, Any]) -> None:
    answer = FunctionResponse(id=pending.call.id, name=pending.call.name, response=response)
    await commands.start_turn(page, Content(role="user", parts=[Part(function_response=answer)]))


def _read_reply(text: str, pending: PendingCall) -> dict[str, Any]:
    """A tool's result may be a JSON object. A workflow reads its input by its own schema."""
    if not text.strip():
        raise TurnscopeError(t("chat.reply_is_blank"))
    if pending.call.name == REQUEST_INPUT or not text.lstrip().startswith("{"):
        return {"result": text}
    try:
        result: dict[str, Any] = json.loads(text)
    except ValueError as error:
        raise TurnscopeError(t("chat.reply_is_not_json", problem=error)) from error
    return result
