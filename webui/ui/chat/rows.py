"""The conversation, as rows."""

from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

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
    TurnStarted,
)
from webui.log.content import FunctionCall, FunctionResponse
from webui.log.notes import ApiCall, ProgramEnded
from webui.log.pending import QUESTIONS, is_approval
from webui.log.steps import DraftStep, PlanStep, ResultStep, ThoughtStep
from webui.ui.chat.figures import figure_marks, figure_notes
from webui.ui.core.scene import Scene
from webui.ui.core.view import parent_call, speaker
from webui.ui.render.templates import render

Kind = Literal[
    "user", "reply", "call", "request", "output", "error", "wait", "note", "divider", "end"
]
"""Each has a template of the same name."""


@dataclass(eq=False, slots=True)
class ChatRow:
    kind: Kind
    entry: Entry
    key: tuple[int, int]
    nested: bool
    new_speaker: str | None = None
    """Set where another agent takes over."""
    call: FunctionCall | None = None
    observation: Observation | None = None
    response: FunctionResponse | None = None
    """What the user answered."""
    sequel: Entry | None = None
    """What settled the row: a call's result, or what came of a wait."""
    earlier_draft: str | None = None
    steps_done: int = 0


class Chat:
    def __init__(self) -> None:
        self.rows: list[ChatRow] = []
        self._calls: dict[str | None, ChatRow] = {}
        self._waits: dict[tuple[str | None, str | None], ChatRow] = {}
        self._plans: dict[str, ChatRow] = {}
        self._drafts: dict[str, str] = {}
        self._speaker = ""

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Event):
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
        elif isinstance(entry, TurnStarted):
            self._speaker = entry.author
        elif isinstance(entry, TurnEnded):
            for row in self._waits.values():
                row.sequel = entry
            self._waits.clear()
            self._row("end", entry)

    def _add_event(self, event: Event) -> None:
        details = event.turnscope
        if not details.hidden:
            self._add_words(event)
        for call in event.get_function_calls():
            asks = call.name in QUESTIONS
            row = self._calls[call.id] = self._row("request" if asks else "call", event)
            row.call = call
        self._add_results(event, event)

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
        if event.author == "user":
            for response in event.get_function_responses():
                if row := self._calls.get(response.id):
                    row.response = response

    def _end_wait(self, entry: Entry) -> None:
        if self._waits and (row := self._waits.pop((entry.branch, parent_call(entry)), None)):
            row.sequel = entry

    def _row(self, kind: Kind, entry: Entry) -> ChatRow:
        last_seq, index = self.rows[-1].key if self.rows else (0, 0)
        key = entry.seq, index + 1 if last_seq == entry.seq else 0
        row = ChatRow(kind, entry, key, nested=parent_call(entry) is not None)
        if kind in ("reply", "call") and entry.author != self._speaker:
            row.new_speaker = self._speaker = entry.author
        self.rows.append(row)
        return row


def render_row(scene: Scene, row: ChatRow) -> Markup:
    entry, view = row.entry, scene.view
    run = view.turns.run_at(entry.seq)
    return render(
        "chat/row.html",
        scene=scene,
        view=view,
        row=row,
        entry=entry,
        run=run,
        rewound=run and run.rewound and not _is_rewind(entry),
        at_work=view.turns.open_run and view.turns.open_run.invocation_id == entry.invocation_id,
        figure_marks=figure_marks,
        figure_notes=figure_notes,
        is_approval=is_approval,
        speaker=speaker,
    )


def _is_rewind(entry: Entry) -> bool:
    return isinstance(entry, Event) and entry.actions.rewind_before_invocation_id is not None
