"""One line about an entry of the log."""

from dataclasses import dataclass

from webui.base.escapes import unescaped
from webui.base.text import clip
from webui.insights.calls import Calls
from webui.insights.steps import Step
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    InitialState,
    Notice,
    Observation,
    Paced,
    ParameterAdapted,
    Retry,
    ToolFinished,
    TurnEnded,
    TurnStarted,
)
from webui.log.content import FunctionResponse
from webui.log.notes import (
    ApiCall,
    NodeFinished,
    NodeStarted,
    OpaqueNote,
    ProgramEnded,
    StepStarted,
)
from webui.log.pending import QUESTIONS, REQUEST_CONFIRMATION, REQUEST_INPUT, is_approval
from webui.ui.core.view import SessionView, speaker
from webui.ui.render.formats import endpoint, inline, number, percent, signature
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem
from webui.ui.render.sentences import translated

_LENGTH = 160
_OUTCOMES = {
    "error": ("error", "red"),
    "empty": ("empty", "amber"),
    "ok": ("tool", "green"),
    None: ("tool", "grey"),
}


@dataclass(slots=True)
class TimelineLine:
    kind: str
    tone: str
    text: str
    duration: float | None = None
    origin: str | None = None
    note: str = ""
    """Follows the text, and stays whole when the row is too narrow for both."""

    @property
    def word(self) -> str:
        return t(f"timeline.kind.{self.kind}")

    @property
    def is_problem(self) -> bool:
        return self.tone in ("red", "amber")


def describe(view: SessionView, entry: Entry, step: Step | None = None) -> TimelineLine:
    """The line leaves out the author's name where the heading of `step` gives it."""
    match entry:
        case Event():
            return _describe_event(view, entry, _named(entry, step))
        case Retry():
            text = _join(t(f"chat.cause.{entry.cause}"), entry.message)
            return TimelineLine("retry", "amber", text, entry.wait, _injected(entry))
        case Paced():
            return TimelineLine("wait", "grey", t("timeline.paced", rpm=entry.rpm), entry.wait)
        case ParameterAdapted():
            text = _join(entry.parameter, entry.message)
            return TimelineLine("adapted", "amber", text, origin=_injected(entry))
        case ToolFinished():
            observations = entry.response.turnscope.observations or ()
            tools = ", ".join(each.tool for each in observations)
            return TimelineLine("done", "quiet", _join(t("timeline.has_run", name=tools)))
        case CompactionFailed():
            return TimelineLine(
                "summary", "red", _join(t("timeline.failed"), translated(entry.failure.message))
            )
        case Notice():
            return TimelineLine("notice", "amber", _join(str(problem(entry.code, entry.message))))
        case InitialState():
            return TimelineLine("state", "grey", _join(", ".join(entry.state)))
        case TurnEnded():
            tone = {"failed": "red", "interrupted": "amber"}.get(entry.outcome, "grey")
            return TimelineLine("end", tone, t(f"timeline.outcome.{entry.outcome}"))
        case ProgramEnded():
            return TimelineLine("exit", "grey", t("watch.ended", status=entry.status))
        case OpaqueNote():
            return TimelineLine("unknown", "grey", _join(entry.kind))
        case ApiCall():
            status = str(entry.status or t("watch.no_reply")) if entry.problem else None
            text = _join(endpoint(entry.url), entry.model, status, entry.problem)
            tone = "red" if entry.problem else "grey"
            return TimelineLine("api", tone, text, entry.duration, origin=entry.origin)
        case TurnStarted() | StepStarted() | NodeStarted() | NodeFinished():
            return TimelineLine("start", "quiet", entry.author)


def _named(event: Event, step: Step | None) -> str | None:
    name = speaker(event)
    heading = step and (step.turn if step.is_whole_turn else step)
    return None if heading and heading.name == name else name


def _describe_event(view: SessionView, event: Event, name: str | None) -> TimelineLine:
    details, actions = event.turnscope, event.actions
    call = details.model_call
    results = details.observations or []
    if results and (event.author != "user" or any(each.outcome for each in results)):
        return _describe_results(event, results)
    if event.error_code:
        message = event.error_message or event.error_code
        said = problem(
            event.error_code, message, case=details.failure.case if details.failure else None
        )
        line = TimelineLine("error", "red", _join(f"{said.headline or ''}{said.message}"))
    elif actions.compaction:
        line = TimelineLine("summary", "violet", _describe_summary(view, event))
    elif actions.rewind_before_invocation_id:
        line = TimelineLine("rewind", "grey", t("chat.rewound"))
    elif event.author == "user" and event.content:
        answers = map(_describe_answer, event.get_function_responses())
        files = (part.inline_data.display_name for part in event.content.parts if part.inline_data)
        kind, tone = ("prompt", "quiet") if details.hidden else ("user", "grey")
        line = TimelineLine(kind, tone, _join(event.text, *answers, *files))
    elif event.content or details.cut:
        line = _describe_reply(view, event, name)
    else:
        line = _describe_silent(event, name)
    if call:
        line.duration, line.origin = call.duration, call.origin
    return line


def _describe_answer(answer: FunctionResponse) -> str:
    if answer.name == REQUEST_CONFIRMATION:
        return t("chat.approved" if is_approval(answer.response) else "chat.rejected")
    if answer.name == REQUEST_INPUT:
        return answer.as_text()
    return signature(answer.name, answer.response)


def _describe_silent(event: Event, name: str | None) -> TimelineLine:
    actions = event.actions
    route = None if actions.route is None else t("timeline.route", route=actions.route)
    if event.output is not None:
        return TimelineLine("output", "blue", _join(name, route, inline(event.output)))
    if actions.state_delta:
        return TimelineLine("state", "grey", _join(name, route, ", ".join(actions.state_delta)))
    if route or actions.transfer_to_agent:
        return TimelineLine("agent", "grey", _join(name, route, actions.transfer_to_agent))
    if event.turnscope.model_call:
        return TimelineLine("model", "blue", _join(name, t("steps.no_text")))
    if node := str((actions.agent_state or {}).get("finished") or "").partition("@")[0]:
        return TimelineLine("checkpoint", "quiet", t("timeline.checkpoint_after", name=node))
    words = "timeline.finished" if actions.end_of_agent else "timeline.checkpoint"
    return TimelineLine("checkpoint", "quiet", t(words, name=speaker(event)))


def _describe_results(event: Event, observations: list[Observation]) -> TimelineLine:
    worst_first = sorted(observations, key=lambda each: list(_OUTCOMES).index(each.outcome))
    kind, tone = _OUTCOMES[worst_first[0].outcome]
    is_cut = tone != "red" and any(each.shortened_from for each in observations)
    gap = max((each.gap or 0 for each in observations), default=0)
    return TimelineLine(
        kind,
        "amber" if is_cut else tone,
        _join(*(_describe_result(event, each) for each in worst_first)),
        gap or max((e.duration for e in observations if e.duration is not None), default=None),
        note=t("watch.gap", time="").strip() if gap else "",
        origin=next((each.origin for each in observations if each.origin), None),
    )


def _describe_result(event: Event, observation: Observation) -> str:
    tool, text = observation.tool, observation.text
    if observation.call_id in event.actions.requested_tool_confirmations:
        return t("timeline.awaits_approval", tool=tool)
    if observation.outcome is None:
        return signature(tool, observation.args)
    if observation.outcome == "empty":
        return t("timeline.returned_nothing", tool=tool)
    if observation.outcome == "error":
        cause = unescaped(text).removeprefix("[TOOL_ERROR]").strip()
        return cause if cause.startswith(tool) else f"{tool} · {cause}"
    if observation.shortened_from:
        return _join(tool, t("observations.cut"))
    return t("timeline.characters", tool=tool, length=number(len(text)), count=len(text))


def _describe_reply(view: SessionView, event: Event, name: str | None) -> TimelineLine:
    details, run = event.turnscope, view.turns.run_at(event.seq)
    kind, tone, text = "model" if details.model_call else "agent", "blue", event.text
    calls = event.get_function_calls()
    if any(call.name in QUESTIONS for call in calls):
        text = t("timeline.asks")
    elif calls:
        text = t("timeline.calls", tools=", ".join(call.name for call in calls))
    elif run and run.answer_seq == event.seq and event.seq not in view.withdrawn:
        kind = "answer"
        if (verdict := view.verdict(event.seq)) and verdict.kind != "none":
            text = t(f"timeline.verdict.{verdict.reason}")
            tone = (
                "red" if verdict.kind == "unverified" else tone if not verdict.problems else "amber"
            )
    elif details.step and details.step.kind != "thought":
        text = _join(t(f"timeline.step.{details.step.kind}"), text)
        tone = "amber" if details.step.kind == "unreadable" else tone
    notes = [_describe_cache(view, event)]
    if details.cut:
        notes.append(t(f"timeline.cut.{details.cut}"))
        tone = "amber" if tone == "blue" and details.cut == "length" else tone
    if details.model_call and details.model_call.attempts > 1:
        notes.append(t("header.count.retry", count=details.model_call.attempts - 1))
    said, note = _join(name, text), _join(*notes)
    return TimelineLine(kind, tone, said, note=note) if said else TimelineLine(kind, tone, note)


def _describe_cache(view: SessionView, event: Event) -> str | None:
    call = view.fold(Calls).by_seq.get(event.seq)
    if call is None or call.rate is None:
        return None
    return t("header.cache", rate=percent(call.rate)) if call.rate else t("timeline.cache_miss")


def _describe_summary(view: SessionView, event: Event) -> str:
    summary = event.turnscope.summary
    if summary is None:
        return ""
    events = t("timeline.events", count=summary.event_count)
    return _join(view.turns_named(summary.first_seq, summary.last_seq), events)


def _injected(note: Retry | ParameterAdapted) -> str | None:
    return "injected" if note.injected else None


def _join(*pieces: str | None) -> str:
    return clip(" · ".join(piece[:_LENGTH] for piece in pieces if piece), _LENGTH)
