"""The log as a tree of rows: turns, their steps, and the entries of each step."""

import math
from collections import defaultdict

from markupsafe import Markup

from webui.insights.counts import Counts
from webui.insights.steps import Step, span_of
from webui.log import Entry, Event, EventActions, TurnEnded, TurnStarted
from webui.log.notes import NodeFinished, NodeStarted, StepStarted
from webui.ui.core.scene import Scene
from webui.ui.core.step_tree import StepTree, TreeRow, key_of, stands_out, tree_attributes
from webui.ui.core.view import SessionView
from webui.ui.render.templates import render

from .axis import TimeAxis
from .lines import TimelineLine, describe


class Timeline(StepTree[TreeRow]):
    def __init__(self) -> None:
        super().__init__()
        self.axes: defaultdict[Step, TimeAxis] = defaultdict(TimeAxis)
        """One for each turn."""
        self.has_steps = False

    def _add_rows(self, entry: Entry, step: Step) -> None:
        self.has_steps = self.has_steps or not step.is_whole_turn
        self.axes[step.turn].add(entry)
        if isinstance(entry, TurnEnded) and (answer := self.by_seq.get(entry.answer_seq or 0)):
            answer.is_pinned = True
        if not _is_told_by_heading(entry):
            self._append(TreeRow(entry, step, entry.seq, is_pinned=stands_out(entry)))


def agent_title(view: SessionView, seq: int, name: str) -> str:
    """What the chat and the timeline call the agent that wrote this entry."""
    step = view.fold(Timeline).steps.by_seq.get(seq)
    return step.title if step and step.name == name and not step.is_whole_turn else name


def is_turn_heading(row: TreeRow | Step) -> bool:
    return isinstance(row, TreeRow) and isinstance(row.entry, TurnStarted)


def _is_told_by_heading(entry: Entry) -> bool:
    """Whether the entry says no more than that a turn or a step began, or ended normally."""
    if isinstance(entry, Event):
        actions = entry.actions
        if not entry.turnscope.hidden or not (actions.agent_state or actions.end_of_agent):
            return False
        progress = EventActions(agent_state=actions.agent_state, end_of_agent=actions.end_of_agent)
        return entry.content is None and actions == progress
    if isinstance(entry, TurnEnded):
        return entry.outcome == "answered"
    return isinstance(entry, StepStarted | NodeStarted | NodeFinished)


def problems_of(view: SessionView, entry: Entry, line: TimelineLine) -> list[str]:
    """The header's counts that the entry is in, and "any"."""
    if not line.is_problem:
        return []
    counts, verdict = Counts(), view.verdict(entry.seq)
    counts.add(entry)
    counts["unverified"] = int(verdict is not None and verdict.kind == "unverified")
    return ["any", *(kind for kind, count in counts.items() if count and kind != "ok")]


def render_row(scene: Scene, row: TreeRow | Step, is_open: bool = True) -> Markup:
    view = scene.view
    run = view.turns.run_at(row.seq)
    if is_turn_heading(row):
        return render("timeline/heading.html", run=run)
    timeline = view.fold(Timeline)
    axis = timeline.axes[(row if isinstance(row, Step) else row.step).turn]
    if isinstance(row, Step):
        first = view.entry(row.seq)
        return render(
            "timeline/step.html",
            step=row,
            key=key_of(row),
            is_open=is_open,
            has_number=row.seq not in timeline.by_seq,
            origin=first.origin if isinstance(first, NodeStarted) else None,
            run=run,
            bar=axis.bar(row.seq, row.began, math.inf if row.is_running else row.ended),
            attributes=tree_attributes(row, row.path[:-1]),
        )
    line = describe(view, row.entry, row.step)
    return render(
        "timeline/row.html",
        row=row,
        line=line,
        run=run,
        bar=axis.bar(row.seq, *span_of(row.entry)),
        problems=problems_of(view, row.entry, line),
        attributes=tree_attributes(row, row.step.path),
    )
