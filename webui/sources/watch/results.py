"""The calls that wait for a result, and what each result becomes in the log."""

from collections.abc import Callable
from dataclasses import dataclass

from webui.log import Observation
from webui.log.classify import classify, reason_for
from webui.log.content import FunctionCall
from webui.log.observation import Injection, Origin

from .history import WireMessage

HANDOFF = "transfer_to_"
"""How the OpenAI Agents SDK and LangGraph name a tool that only passes the conversation on."""

ANSWER_TOOLS = ("final_result", "final_answer")
"""pydantic-ai and smolagents take the arguments of these calls as the answer."""


@dataclass(eq=False, slots=True)
class OpenCall:
    call: FunctionCall
    """Its id is the only one of its kind in the log."""
    wire_id: str | None
    """What the program knows it by, which may repeat. None for a call that is made in text."""
    at: float


@dataclass(frozen=True, slots=True)
class Replacement:
    """What the model is to read in place of a result."""

    text: str
    origin: Origin
    injection: Injection | None = None
    is_error: bool = False
    from_agent: bool | None = None


Tamper = Callable[[FunctionCall], Replacement | None]


def pair(
    calls: list[OpenCall], results: list[WireMessage]
) -> tuple[list[tuple[OpenCall | None, WireMessage]], list[OpenCall]]:
    """Each result with its call, by id and otherwise in order; and the calls that have none."""
    waiting, found = list(calls), list[OpenCall | None]()
    for result in results:
        found.append(next((each for each in waiting if each.wire_id == result.answers), None))
        if found[-1]:
            waiting.remove(found[-1])
    paired = [call or (waiting.pop(0) if waiting else None) for call in found]
    return list(zip(paired, results, strict=True)), waiting


def observe(
    call: FunctionCall, result: WireMessage, replacement: Replacement | None, *, is_handoff: bool
) -> Observation:
    read = replacement or result
    observation = Observation(
        call_id=call.id or "", tool=call.name, args=call.args, text=read.text, value=read.text
    )
    outcome = classify(read.text, call.args)
    if read.is_error and outcome != "error":
        observation.outcome, observation.reason = "error", "protocol"
    elif outcome == "error" or not is_handoff:
        observation.outcome, observation.reason = outcome, reason_for(outcome, read.text, call.args)
    if replacement:
        observation.origin, observation.injection = replacement.origin, replacement.injection
        observation.from_agent = replacement.from_agent
    return observation
