"""The calls that wait for a result, and what each result becomes in the log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from webui.dialects import APPROVAL_CALL, Message, ProviderCall
from webui.log import Event, Observation
from webui.log.classify import classify, reason_for
from webui.log.content import Content, FunctionCall, FunctionResponse, Part
from webui.log.event import new_call_id
from webui.log.observation import Injection, Origin

from .text_loops import Observed
from .tool_runs import FunctionRun

HANDOFF = "transfer_to_"
"""How the OpenAI Agents SDK and LangGraph name a tool that only passes the conversation on."""

ANSWER_TOOLS = ("final_result", "final_answer")
"""pydantic-ai and smolagents take the arguments of these calls as the answer."""


@dataclass(eq=False, slots=True)
class OpenCall:
    call: FunctionCall
    """The call as the log has it, where no other call has the same id."""
    wire_id: str | None
    """The id that the program knows, which may repeat. None for a call that is made in text."""
    at: float
    """When the model made the call."""


@dataclass(frozen=True, slots=True)
class Replacement:
    """What the model is to read in place of a result."""

    text: str
    origin: Origin
    injection: Injection | None = None
    is_error: bool = False
    from_agent: bool | None = None


@dataclass(eq=False, slots=True)
class Result:
    """A tool's result that has just come in a request, with the call that it answers."""

    waiting: OpenCall
    message: Message
    observed: Observed | None = None
    """Where the result stands in a prompt's text, if it is no message of its own."""
    replacement: Replacement | None = None
    run: FunctionRun | None = None
    """The tool's real run, if the hook saw it."""


def pair(calls: list[OpenCall], results: list[Message]) -> list[OpenCall | None]:
    """The call of each result: by id, then by the tool's name, and otherwise in order."""
    waiting = list(calls)

    def take(candidates: Iterable[OpenCall]) -> OpenCall | None:
        if call := next(iter(candidates), None):
            waiting.remove(call)
        return call

    ids = (each.call_id for each in results)
    found = [take(each for each in waiting if each.wire_id == id) if id else None for id in ids]
    return [
        call or take(each for each in waiting if each.call.name == result.name) or take(waiting)
        for call, result in zip(found, results, strict=True)
    ]


def observe(result: Result, *, is_handoff: bool) -> Observation:
    call, replacement = result.waiting.call, result.replacement
    read = replacement or result.message
    observation = _observation(call, read.text, is_error=read.is_error)
    is_control = is_handoff or call.name == APPROVAL_CALL
    if is_control and observation.outcome != "error":
        observation.outcome = observation.reason = None
    if replacement:
        observation.origin, observation.injection = replacement.origin, replacement.injection
        observation.from_agent = replacement.from_agent
    elif result.message.media and observation.outcome == "empty":
        observation.outcome, observation.reason = "ok", None
    if result.run and not replacement:
        _add_run(observation, result.run)
    return observation


def _add_run(observation: Observation, run: FunctionRun) -> None:
    """What the tool really did overrules whatever the library has made of it."""
    observation.duration, observation.traceback = run.seconds, run.traceback
    if run.error:
        observation.outcome, observation.reason = "error", "raised"
    elif run.value in ("", [], {}) and observation.outcome == "ok":
        observation.outcome, observation.reason, observation.value = "empty", "blank", run.value


def results_event(observations: list[Observation], media: Iterable[Part] = ()) -> Event:
    responses = (
        FunctionResponse(id=each.call_id, name=each.tool, response={"result": each.text})
        for each in observations
    )
    parts = [*(Part(function_response=each) for each in responses), *media]
    event = Event(content=Content(role="user", parts=parts))
    event.turnscope.observations = observations
    return event


class ProviderTools:
    """Writes the calls of the tools that a provider runs itself, such as its web search."""

    def __init__(self) -> None:
        self._waiting: dict[str, FunctionCall] = {}
        """The calls whose result comes in a later reply, by the provider's id."""

    def events(self, calls: Iterable[ProviderCall], taken_ids: set[str]) -> Iterator[Event]:
        for each in calls:
            if (call := self._waiting.pop(each.id, None)) is None:
                id = each.id if each.id and each.id not in taken_ids else new_call_id()
                taken_ids.add(id)
                call = FunctionCall(id=id, name=each.name or "tool", args=each.args)
                yield Event(content=Content(role="model", parts=[Part(function_call=call)]))
            if each.result is None:
                self._waiting[each.id] = call
                continue
            observation = _observation(call, each.result, is_error=each.is_error)
            if (each.is_partial or not each.result) and not each.is_error:
                observation.is_partial = True
                if observation.outcome == "empty":
                    observation.outcome, observation.reason = "ok", None
            observation.from_agent = each.from_agent or None
            yield results_event([observation])


def _observation(call: FunctionCall, text: str, *, is_error: bool) -> Observation:
    observation = Observation(
        call_id=call.id or "", tool=call.name, args=call.args, text=text, value=text
    )
    outcome = classify(text, call.args)
    if is_error and outcome != "error":
        observation.outcome, observation.reason = "error", "protocol"
    else:
        observation.outcome, observation.reason = outcome, reason_for(outcome, text, call.args)
    return observation
