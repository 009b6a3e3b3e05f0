"""The log as a tree of rows: turns, their steps, and the entries of each step."""

from dataclasses import dataclass

from markupsafe import Markup

from webui.insights.counts import Counts
from webui.insights.steps import Step, span_of
from webui.log import Entry, Event, EventActions, TurnEnded, TurnStarted
from webui.log.notes import NodeFinished, NodeStarted, StepStarted
from webui.log.turns import Run
from webui.ui.core.scene import Scene
from webui.ui.core.step_tree import StepTree, TreeRow, key_of, tells_of_problem, tree_attributes
from webui.ui.core.view import SessionView
from webui.ui.render.templates import render

from .lines import TimelineLine, describe


class Timeline(StepTree[TreeRow]):
    def _add_rows(self, entry: Entry, step: Step) -> None:
        if isinstance(entry, TurnEnded) and (answer := self.by_seq.get(entry.answer_seq or 0)):
            answer.is_pinned = True
        if not _is_told_by_heading(entry):
            self._append(TreeRow(entry, step, entry.seq, is_pinned=tells_of_problem(entry)))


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


@dataclass(frozen=True, slots=True)
class _Axis:
    """A turn's time, without the pauses between its runs."""

    origin: float
    """The moment that would be the left edge if the turn had not paused before this run."""
    length: float

    @classmethod
    def of(cls, view: SessionView, run: Run) -> "_Axis":
        runs = view.turns.holding(run.started.seq).runs
        before = sum(each.duration for each in runs[: runs.index(run)])
        return cls(run.started.timestamp - before, sum(each.duration for each in runs))

    def bar(self, began: float, ended: float) -> tuple[float, float] | None:
        """The left edge and the width in hundredths, or None for what lies after the turn."""
        if self.length <= 0 or began - self.origin > self.length:
            return None
        left, right = (min(max((at - self.origin) / self.length, 0), 1) for at in (began, ended))
        return round(min(left, 0.98) * 100, 1), round((right - left) * 100, 1)


def render_row(scene: Scene, row: TreeRow | Step, is_open: bool = True) -> Markup:
    view = scene.view
    run = view.turns.run_at(row.seq)
    if is_turn_heading(row):
        return render("timeline/heading.html", run=run)
    axis = _Axis.of(view, run) if run else None
    if isinstance(row, Step):
        first = view.entry(row.seq)
        return render(
            "timeline/step.html",
            step=row,
            key=key_of(row),
            is_open=is_open,
            has_number=row.seq not in view.fold(Timeline).by_seq,
            origin=first.origin if isinstance(first, NodeStarted) else None,
            run=run,
            bar=axis and axis.bar(row.began, row.ended),
            attributes=tree_attributes(row, row.path[:-1]),
        )
    line = describe(view, row.entry, row.step)
    return render(
        "timeline/row.html",
        row=row,
        line=line,
        run=run,
        bar=axis and axis.bar(*span_of(row.entry)),
        problems=problems_of(view, row.entry, line),
        attributes=tree_attributes(row, row.step.path),
    )
