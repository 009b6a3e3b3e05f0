"""Says what each entry of a log holds. A row's number is the entry's sequence number."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from webui.base.escapes import unescaped
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    InitialState,
    Notice,
    Observation,
    ParameterAdapted,
    Retry,
    ToolFinished,
)
from webui.log.notes import ApiCall, BaseNote, ProgramEnded, StepStarted
from webui.log.pending import QUESTIONS
from webui.log.steps import ThoughtStep

from ..requests import as_json, as_line
from .quoting import block, name_of


@dataclass(frozen=True, slots=True)
class Row:
    """One thing that an entry says. An entry with several tool results has a row for each."""

    seq: int
    kind: str
    """Such as `user`, `said`, `call` or `result`. A note that has no row of its own is `note`."""
    label: str
    """Our own words about it."""
    values: dict[str, str]
    """The texts that an outline quotes, by name."""
    details: dict[str, str | None] = field(default_factory=dict)
    """The texts that only the whole row shows."""
    observation: Observation | None = None

    @property
    def texts(self) -> dict[str, str]:
        return {name: text for name, text in (self.values | self.details).items() if text}


def rows_of(entry: Entry) -> list[Row]:
    seq = entry.seq
    match entry:
        case Event():
            return list(_rows_of_event(entry))
        case ToolFinished():
            return [result_row(seq, each) for each in entry.response.turnscope.observations or ()]
        case Retry():
            label = f"retry after {entry.cause}, {entry.wait:.0f} s"
            return [Row(seq, "retry", label, {"message": entry.message})]
        case ParameterAdapted():
            label = f"the model refused {name_of(entry.parameter)}"
            return [Row(seq, "adapted", label, {"message": entry.message})]
        case Notice():
            return [Row(seq, "notice", f"notice {name_of(entry.code)}", {"message": entry.message})]
        case CompactionFailed():
            told, trace = entry.failure.message, entry.failure.traceback
            return [Row(seq, "error", "summary failed", {"error": told}, {"traceback": trace})]
        case StepStarted():
            return [
                Row(seq, "step", f"step {name_of(entry.author)}", {"prompt": entry.prompt or ""})
            ]
        case ApiCall():
            label = f"API call, status {entry.status}, {entry.duration:.2f} s"
            values = {"request": f"{entry.method} {entry.url}", "error": entry.problem or ""}
            return [Row(seq, "api", label, values)]
        case ProgramEnded():
            label = f"the program exited with status {entry.status}"
            return [Row(seq, "exit", label, {"output": entry.output or ""})]
        case InitialState():
            return [Row(seq, "state", "initial state", {"state": as_line(entry.state)})]
    fields = entry.model_dump(mode="json", exclude={"kind", *BaseNote.model_fields})
    return [Row(seq, "note", name_of(entry.kind), {}, {"fields": as_json(fields)})]


def result_row(seq: int, seen: Observation) -> Row:
    facts = [
        seen.outcome or "no flag",
        "guessed from wording" if seen.is_guess else None,
        seen.origin,
        None if seen.duration is None else f"{seen.duration:.2f} s",
        None if seen.gap is None else f"{seen.gap:.2f} s between call and result",
    ]
    label = f"{name_of(seen.tool)} ({', '.join(filter(None, facts))})"
    values = {"arguments": as_line(seen.args), "result": unescaped(seen.text)}
    details = {"traceback": seen.traceback, "printed": seen.printed}
    return Row(seq, "result", label, values, details, seen)


def whole_text(entry: Entry) -> str:
    """Returns all that the entry says, with nothing cut."""
    lines = []
    for row in rows_of(entry):
        lines.append(f"#{row.seq} {row.label}")
        for name, text in row.texts.items():
            lines += [f"{name}:", *block(text)]
    return "\n".join(lines)


def _rows_of_event(event: Event) -> Iterator[Row]:
    rows = [*_words(event), *_calls_and_results(event)]
    seq, who, actions, failure = event.seq, event.author, event.actions, event.turnscope.failure
    if event.error_code:
        label = f"{name_of(who or 'the turn')} failed with {name_of(event.error_code)}"
        details = {"traceback": failure.traceback if failure else None}
        rows.append(Row(seq, "error", label, {"error": event.error_message or ""}, details))
    if actions.compaction:
        summary = actions.compaction.compacted_content
        rows.append(Row(seq, "summary", "summary", {"text": summary.text if summary else ""}))
    if actions.state_delta:
        rows.append(Row(seq, "state", "state changed", {"state": as_line(actions.state_delta)}))
    yield from rows or [Row(seq, "note", name_of(who), {}, {"event": as_json(event.to_json())})]


def _words(event: Event) -> Iterator[Row]:
    seq, who, details = event.seq, name_of(event.author), event.turnscope
    parts = event.content.parts if event.content else []
    files = filter(None, (part.inline_data or part.file_data for part in parts))
    attached = ", ".join(each.display_name or each.mime_type or "a file" for each in files)
    values = {"text": event.text, "files": attached}
    if event.author == "user":
        replies = [] if details.observations else event.get_function_responses()
        values["replies"] = ", ".join(as_line(each.response) for each in replies)
        kind = "context" if details.hidden else "user"
        if any(values.values()):
            yield Row(seq, kind, kind, values)
        return
    if details.model_call and (instruction := details.model_call.instruction):
        yield Row(seq, "instruction", f"instruction of {who}", {"text": instruction})
    if isinstance(details.step, ThoughtStep) and details.step.text:
        yield Row(seq, "thought", f"{who} thought", {"text": details.step.text})
    if event.output is not None and not event.text:
        values["text"] = event.output if isinstance(event.output, str) else as_line(event.output)
    unseen: dict[str, str | None] = {"reasoning": event.content.reasoning if event.content else ""}
    if any(each.strip() for each in values.values()):
        cut = f", cut short ({details.cut})" if details.cut else ""
        yield Row(seq, "said", f"{who} said{cut}", values, unseen)
    elif any(unseen.values()):
        yield Row(seq, "note", who, {}, unseen)


def _calls_and_results(event: Event) -> Iterator[Row]:
    for call in event.get_function_calls():
        kind, does = ("asks", "asks") if call.name in QUESTIONS else ("call", "calls")
        label = f"{name_of(event.author)} {does} {name_of(call.name)}"
        yield Row(event.seq, kind, label, {"arguments": as_line(call.args)})
    for seen in event.turnscope.observations or ():
        yield result_row(event.seq, seen)
