"""The conversation as rows: the question, its steps, and the answer."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from webui.insights.steps import Step, parent_call
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    Notice,
    Observation,
    Paced,
    ParameterAdapted,
    Retry,
    ToolFinished,
    TurnEnded,
)
from webui.log.answers import answer_text, is_answer
from webui.log.content import FunctionCall, FunctionResponse
from webui.log.notes import ApiCall, ProgramEnded, StepStarted
from webui.log.pending import QUESTIONS, is_approval
from webui.log.steps import DraftStep, PlanStep, ResultStep, ThoughtStep
from webui.ui.chat.figures import figure_marks, figure_notes
from webui.ui.core.scene import Scene
from webui.ui.core.step_tree import (
    StepTree,
    TreeRow,
    key_of,
    result_stands_out,
    stands_out,
    tree_attributes,
)
from webui.ui.core.view import speaker
from webui.ui.render.templates import render

Kind = Literal[
    "user",
    "prompt",
    "reply",
    "call",
    "request",
    "output",
    "error",
    "wait",
    "note",
    "divider",
    "end",
]
"""Each has a template of the same name."""


_FENCE = re.compile(r"```\w*")
_PINNED: tuple[Kind, ...] = ("call", "request", "wait", "divider")
"""A call or a wait is pinned only until it has ended well."""


@dataclass(eq=False, slots=True, kw_only=True)
class ChatRow(TreeRow):
    kind: Kind
    new_speaker: str | None = None
    """Set where another agent takes over. It is not shown under a heading of that name."""
    call: FunctionCall | None = None
    observation: Observation | None = None
    response: FunctionResponse | None = None
    """What the user answered."""
    sequel: Entry | None = None
    """What settled the row: a call's result, or what came of a wait."""
    earlier_draft: str | None = None
    steps_done: int = 0


class Chat(StepTree[ChatRow]):
    """A turn's answer is lifted out of its step. Until then, the latest reply is pinned."""

    def __init__(self) -> None:
        super().__init__()
        self.prompts_given = Counter[tuple[Step, str]]()
        """By turn and agent."""
        self._last: ChatRow | None = None
        self._latest_reply: ChatRow | None = None
        self._calls: dict[str | None, ChatRow] = {}
        self._waits: dict[tuple[str | None, str | None], ChatRow] = {}
        self._plans: dict[str, ChatRow] = {}
        self._drafts: dict[str, str] = {}
        self._speakers: dict[Step, str] = {}

    def _add_rows(self, entry: Entry, step: Step) -> None:
        if step.seq == entry.seq and not step.call_id:
            self._pin_reply(None)
        if isinstance(entry, StepStarted):
            self.prompts_given[step.turn, step.name] += 1
            if entry.prompt or entry.fed_by:
                self._row("prompt", entry)
        elif isinstance(entry, Event):
            self._end_wait(entry)
            self._add_event(entry)
        elif isinstance(entry, Retry | Paced):
            self._end_wait(entry)
            self._waits[entry.branch, parent_call(entry)] = self._row("wait", entry)
        elif isinstance(entry, ParameterAdapted | CompactionFailed | Notice | ProgramEnded):
            if isinstance(entry, CompactionFailed):
                self._end_wait(entry)
            self._row("note", entry)
        elif isinstance(entry, ApiCall):
            self._row("note", entry)
        elif isinstance(entry, ToolFinished):
            self._add_results(entry.response, entry)
        elif isinstance(entry, TurnEnded):
            for row in self._waits.values():
                row.sequel = entry
            self._waits.clear()
            self._row("end", entry)
            self._pin_reply(None)
            if answer := self.by_seq.get(entry.answer_seq or 0):
                self.lifted[step], answer.is_pinned = answer, True

    def _add_event(self, event: Event) -> None:
        step = self.steps.by_seq[event.seq]
        if not event.turnscope.hidden:
            self._add_words(event)
            if is_answer(event) or event.get_function_calls():
                self._pin_reply(self.by_seq.get(event.seq) if is_answer(event) else None)
        elif event.author == "user":
            if step.call_id and step.seq == event.seq:
                self._row("prompt", event)
        elif event.text and any(each.call_id for each in step.lineage()):
            self._add_step(self._row("reply", event), event)
        for call in event.get_function_calls():
            asks = call.name in QUESTIONS
            row = self._calls[call.id] = self._row("request" if asks else "call", event)
            row.call = call
        self._add_results(event, event)

    def _pin_reply(self, row: ChatRow | None) -> None:
        if earlier := self._latest_reply:
            earlier.is_pinned = False
        self._latest_reply = None
        if row and not row.is_pinned:
            self._latest_reply, row.is_pinned = row, True

    def _add_words(self, event: Event) -> None:
        parts = event.content.parts if event.content else []
        says = any(part.text or part.inline_data or part.file_data for part in parts)
        step = event.turnscope.step
        if event.actions.compaction or event.actions.rewind_before_invocation_id:
            self._row("divider", event)
        elif event.author == "user":
            if says:
                self._row("user", event)
        elif says or (step and (not isinstance(step, ThoughtStep) or step.text)):
            self._add_step(self._row("reply", event), event)
        elif event.output is not None:
            self._row("output", event)
        if event.error_code:
            self._row("error", event)

    def _add_step(self, row: ChatRow, event: Event) -> None:
        step = event.turnscope.step
        if isinstance(step, PlanStep):
            self._plans[event.author] = row
        elif isinstance(step, ResultStep) and event.author in self._plans:
            self._plans[event.author].steps_done = step.index + 1
        elif isinstance(step, DraftStep):
            row.earlier_draft = self._drafts.get(event.author) if step.round else None
            self._drafts[event.author] = event.text

    def _add_results(self, event: Event, entry: Entry) -> None:
        for observation in event.turnscope.observations or ():
            if row := self._calls.get(observation.call_id):
                row.observation, row.sequel = observation, entry
                row.is_pinned = result_stands_out(observation) or _awaits_user(row, event)
                self.by_seq.setdefault(entry.seq, row)
        if event.author == "user":
            for response in event.get_function_responses():
                if row := self._calls.get(response.id):
                    row.response = response

    def _end_wait(self, entry: Entry) -> None:
        if self._waits and (row := self._waits.pop((entry.branch, parent_call(entry)), None)):
            row.sequel, row.is_pinned = entry, stands_out(row.entry)

    def _row(self, kind: Kind, entry: Entry) -> ChatRow:
        step, last = self.steps.by_seq[entry.seq], self._last
        index = last.index + 1 if last and last.seq == entry.seq else 0
        is_pinned = kind in _PINNED or stands_out(entry)
        row = self._last = ChatRow(entry, step, entry.seq, index, is_pinned, kind=kind)
        if kind in ("reply", "call") and isinstance(entry, Event):
            name = speaker(entry)
            if name != self._speakers.get(step, step.turn.name):
                row.new_speaker = self._speakers[step] = name
        self._append(row)
        return row


def opens(step: Step) -> bool:
    """A step starts folded, unless it talks to the user or only leads to further steps."""
    return step.is_transfer or bool(step.children and not step.children[0].call_id)


def render_row(scene: Scene, row: ChatRow | Step, is_open: bool | None = None) -> Markup:
    view = scene.view
    run, chat = view.turns.run_at(row.seq), view.fold(Chat)
    step = row if isinstance(row, Step) else row.step
    lifted = chat.lifted.get(step.turn)
    if isinstance(row, Step):
        reply = chat.by_seq.get(row.answer.seq) if row.answer else None
        said = answer_text(row.answer) if row.answer and not (reply and reply.is_pinned) else ""
        has_namesake = chat.prompts_given[row.turn, row.name] > 1
        return render(
            "chat/step.html",
            view=view,
            step=row,
            key=key_of(row),
            is_open=opens(row) if is_open is None else is_open,
            can_open=any(each is not lifted for each in chat.items_of(row)),
            asked=_what_is_asked(row.prompt or "") if has_namesake else "",
            said=_FENCE.sub("", said[:400]).strip(),
            gives_answer=lifted is not None and lifted.step is row,
            rewound=run and run.rewound,
            attributes=tree_attributes(row, row.path[:-1]),
        )
    entry = row.entry
    return render(
        "chat/row.html",
        scene=scene,
        view=view,
        row=row,
        entry=entry,
        run=run,
        rewound=run and run.rewound and not _is_rewind(entry),
        at_work=view.turns.open_run and view.turns.open_run.invocation_id == entry.invocation_id,
        attributes=tree_attributes(row, [] if row is lifted else step.path),
        figure_marks=figure_marks,
        figure_notes=figure_notes,
        is_approval=is_approval,
        speaker=speaker,
    )


def _what_is_asked(prompt: str) -> str:
    """Guesses the line that tells a step from its namesakes: the last one that is no label."""
    lines = map(str.strip, reversed(_FENCE.sub("", prompt[-2000:]).splitlines()))
    return next((line for line in lines if line and not line.endswith((":", "："))), "")


def _awaits_user(row: ChatRow, event: Event) -> bool:
    """Whether the call's result is only a placeholder."""
    asked = row.entry.long_running_tool_ids if isinstance(row.entry, Event) else None
    call_id = row.call.id if row.call else None
    return call_id in (asked or ()) or call_id in event.actions.requested_tool_confirmations


def _is_rewind(entry: Entry) -> bool:
    return isinstance(entry, Event) and entry.actions.rewind_before_invocation_id is not None
