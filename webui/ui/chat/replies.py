"""What the user can do about a turn: approve, reply, resume, run it again, rewind."""

import json
from functools import partial
from typing import Any

from webui.base import errors
from webui.base.errors import TurnscopeError
from webui.lab.last_turn import LastTurn, last_asked
from webui.log import Entry, Event
from webui.log.content import Content, FunctionResponse, Part
from webui.log.pending import REQUEST_INPUT, PendingCall
from webui.log.turns import Run
from webui.ui import extend
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import listed, t

from ..extend import Target
from .composer import take_back
from .decisions import decide_finding, decide_stand_in


def handle_replies(page: Page) -> None:
    page.on("approve", partial(_respond, page))
    page.on("reply", partial(_respond, page))
    page.on("verdict.dismiss", partial(decide_finding, page))
    page.on("verdict.stand_in", partial(decide_stand_in, page))
    page.on("resume", lambda _: _resume(page))
    page.on("run_again", lambda _: run_last_turn_again(page))


def can_run_again(page: Page) -> bool:
    """Not in a replay, where the last turn on screen is not the session's."""
    is_idle = not (page.running or page.replaying)
    return is_idle and page.project.can("rewind") and last_asked(page.view.turns) is not None


@commands.starts_one_turn
async def run_last_turn_again(page: Page) -> None:
    if not (page.session and can_run_again(page) and await commands.may_send(page)):
        return
    last = await LastTurn.of(page.session, page.controls)
    tools = last.tools_repeated_by_running_again()
    if await _may_run(last, tools, "chat.run_again_question", "chat.run_again"):
        page.notify("sent")
        rerun = await last.run_again()
        page.project.jobs.keep_running(rerun.finish(), rerun.turn.invocation_id)


@commands.starts_one_turn
async def _resume(page: Page) -> None:
    invocation_id = page.view.turns.runs[-1].invocation_id
    if await commands.may_send(page) and await _may_resume(page, invocation_id):
        await commands.start_turn(page, invocation_id=invocation_id)


async def _may_resume(page: Page, invocation_id: str) -> bool:
    """Whatever takes up a turn that was cut short also runs the calls that it left unfinished."""
    run = page.view.turns.runs[-1]
    was_cut_short = run.invocation_id == invocation_id and run.outcome not in ("answered", "paused")
    if not (page.session and was_cut_short):
        return True
    last = await LastTurn.of(page.session, page.controls)
    tools = last.tools_repeated_by_resuming()
    return await _may_run(last, tools, "chat.resume_question", "chat.resume")


async def _may_run(last: LastTurn, tools: list[str], question: str, action: str) -> bool:
    """Tools have side effects, so the user is asked before any of them can run a second time."""
    if not tools:
        return True
    names = listed(tools)
    if not await kit.confirm(t(question, tools=names), t(action), focus_cancel=True):
        return False
    if await last.is_outdated():
        raise TurnscopeError(t("chat.moved_on"))
    return True


def _live_run(page: Page, target: Target) -> Run | None:
    run = page.view.turns.run_at(target.seq)
    return run if run and not (run.rewound or page.running or run.started.conversation) else None


def _in_last_turn(page: Page, target: Target) -> bool:
    run = _live_run(page, target)
    return bool(run and run is page.view.turns.runs[-1] and can_run_again(page))


@extend.action("error", "common.retry", when=_in_last_turn, order=10)
async def retry(page: Page, target: Target) -> None:
    """The turn goes on from a failed model call or workflow step, so that nothing runs twice."""
    if page.session is None:
        return
    last = await LastTurn.of(page.session, page.controls)
    if page.project.can("resume") and (_is_model_failure(target.entry) or last.has_unfinished_node):
        await _resume(page)
    else:
        await run_last_turn_again(page)


def _is_model_failure(entry: Entry) -> bool:
    """ADK's model classes raise their SDKs' own errors, which only the call's record gives away."""
    if not (isinstance(entry, Event) and (failure := entry.turnscope.failure)):
        return False
    kind = getattr(errors, failure.error_type, None)
    if isinstance(kind, type):
        return issubclass(kind, errors.ModelError | errors.ModelNotConfiguredError)
    return entry.turnscope.model_call is not None


@extend.action("user", "chat.rewind", when=_live_run, order=80)
async def _rewind(page: Page, target: Target) -> None:
    session = page.session
    if session and await kit.confirm(t("chat.rewind_question"), t("chat.rewind")):
        await session.rewind(target.entry.invocation_id)
        if isinstance(target.entry, Event):
            take_back(page, target.entry)


class _Answered(set[str]):
    """The calls that this tab has answered, by id."""


@commands.starts_one_turn
async def _respond(page: Page, data: dict[str, str]) -> None:
    pending = page.view.pending.get(data["call"])
    if pending is None and data["call"] in page.state(_Answered):
        return
    if pending is None:
        raise TurnscopeError(t("chat.already_answered"))
    if "confirmed" in data:
        response: dict[str, Any] = {"confirmed": data["confirmed"] == "true"}
    else:
        response = _read_reply(data["value"], pending)
    if not (await commands.may_send(page) and await _may_resume(page, pending.event.invocation_id)):
        return
    answer = FunctionResponse(id=pending.call.id, name=pending.call.name, response=response)
    await commands.start_turn(page, Content(role="user", parts=[Part(function_response=answer)]))
    page.state(_Answered).add(data["call"])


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
