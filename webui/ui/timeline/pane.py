"""Every entry of the log, grouped by turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from markupsafe import Markup
from nicegui import ui

from webui.insights.counts import Counts
from webui.log import Entry, Event, TurnEnded, TurnStarted
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.actions import action_buttons
from webui.ui.core.frame import frame_control
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.scene import Scene
from webui.ui.core.view import SessionView, parent_call
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .lines import TimelineLine, describe


@dataclass(frozen=True, slots=True)
class TimelineRow:
    seq: int
    entry: Entry
    depth: int
    """How many `AgentTool` calls it is inside."""

    @property
    def is_heading(self) -> bool:
        return isinstance(self.entry, TurnStarted)


class Timeline:
    def __init__(self) -> None:
        self.rows: list[TimelineRow] = []
        self._depth_of_call: dict[str | None, int] = {}

    def add(self, entry: Entry) -> None:
        parent = parent_call(entry)
        depth = self._depth_of_call.get(parent, 0) + 1 if parent else 0
        if depth and isinstance(entry, Event):
            self._depth_of_call.update((call.id, depth) for call in entry.get_function_calls())
        if not (isinstance(entry, TurnEnded) and entry.outcome == "answered"):
            self.rows.append(TimelineRow(entry.seq, entry, depth))


class _Filter:
    """The rows that match, under their turns' headings. Only the last run is looked at again."""

    def __init__(self, view: SessionView, text: str, only: str | None) -> None:
        self.view = view
        self.wanted = text, only
        self._kept: list[TimelineRow] = []
        self._resume_at = 0, 0
        self.is_settled = not view.unchecked
        """False if a verdict that is still to come may change an earlier row."""

    def rows(self) -> list[TimelineRow]:
        every = self.view.fold(Timeline).rows
        start, kept = self._resume_at
        del self._kept[kept:]
        heading = None
        for index in range(start, len(every)):
            row = every[index]
            if row.is_heading:
                heading, self._resume_at = row, (index, len(self._kept))
            elif self._matches(row):
                self._kept += [heading, row] if heading else [row]
                heading = None
        return self._kept

    def _matches(self, row: TimelineRow) -> bool:
        text, only = self.wanted
        line, entry = describe(self.view, row.entry), row.entry
        if only and only not in _problems(self.view, entry, line):
            return False
        words = [line.word, line.text, line.note, entry.author]
        if text and isinstance(entry, Event):
            words += entry.text, *(each.text for each in entry.turnscope.observations or ())
            words += (call.model_dump_json() for call in entry.get_function_calls())
        return any(text in each.casefold() for each in words)


def _problems(view: SessionView, entry: Entry, line: TimelineLine) -> list[str]:
    """The header's counts that the entry is in, and "any"."""
    if not line.is_problem:
        return []
    counts, verdict = Counts(), view.verdict(entry.seq)
    counts.add(entry)
    counts["unverified"] = int(verdict is not None and verdict.kind == "unverified")
    return ["any", *(kind for kind, count in counts.items() if count and kind != "ok")]


def render_row(scene: Scene, row: TimelineRow) -> Markup:
    run = scene.view.turns.run_at(row.seq)
    if row.is_heading:
        return render("timeline/heading.html", run=run)
    line = describe(scene.view, row.entry)
    bar = _bar(line, row.entry.timestamp - run.started.timestamp, run.duration) if run else None
    problems = _problems(scene.view, row.entry, line)
    return render("timeline/row.html", row=row, line=line, run=run, bar=bar, problems=problems)


def _bar(line: TimelineLine, ended: float, total: float) -> tuple[int, int] | None:
    """The left edge and the width, in hundredths of the run."""
    if line.duration is None or total <= 0:
        return None
    began = ended if line.starts_then else ended - line.duration
    width = min(max(line.duration / total, 0.02), 1)
    left = 0 if ended > total else min(max(began / total, 0), 1 - width)
    return round(left * 100), round(width * 100)


class TimelinePane:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._filter: _Filter | None = None
        self._only: str | None = None
        """The kind of problem that is kept, or "any"."""
        with kit.box("pane-head"):
            frame_control("timeline")
            ui.label(t("timeline.title")).classes("pane-title")
            self._text = kit.field("", placeholder=t("timeline.filter"), testid="timeline-filter")
            self._toggle = kit.button(
                t("timeline.problems_only"), lambda: self._toggle_problems(), testid="problems-only"
            ).props("aria-pressed=false")
        self._list = RowList(
            page,
            rows=self._rows,
            render=lambda row: render_row(Scene.of(page), row),
            key=attrgetter("seq"),
            empty=lambda: kit.empty_html(
                t("timeline.no_match" if self._filter else "timeline.empty")
            ),
            row_height=27,
            stamp=lambda row: page.stamp(row.seq),
        )
        kit.testid(self._list, "timeline")
        self._text.props("debounce=150").on_value_change(self._list.follow)
        self._strip = kit.html("").classes("event-actions")
        page.watch(self._offer_actions, "selection", "running", "mode", "app")
        page.on("pick", lambda data: self._pick(int(data["seq"])))
        page.on("step", lambda data: self._step(int(data["by"])))
        page.on("problems", lambda data: self._toggle_problems(data.get("kind")))

    def _rows(self) -> Sequence[TimelineRow]:
        view, wanted = self._page.view, (self._text.value.strip().casefold(), self._only)
        if self._filter and not (self._filter.is_settled or view.unchecked):
            self._filter = None
        if not any(wanted):
            self._filter = None
            return view.fold(Timeline).rows
        if not (self._filter and self._filter.view is view and self._filter.wanted == wanted):
            self._filter = _Filter(view, *wanted)
        return self._filter.rows()

    def _toggle_problems(self, kind: str | None = None) -> None:
        """A chip of another kind changes the filter. Anything else turns it on or off."""
        turns_off = self._only and kind in (None, self._only)
        self._only = None if turns_off else kind or "any"
        label = f"only.{kind}" if kind and not turns_off else "problems_only"
        self._toggle.set_text(t(f"timeline.{label}"))
        self._toggle.props["aria-pressed"] = "false" if turns_off else "true"
        self._list.follow()

    def _pick(self, seq: int) -> None:
        """Stays on a panel that can show the entry, and otherwise opens the inspector."""
        page = self._page
        entry = page.view.entry(seq)
        shows = next(panel.shows for panel in extend.PANELS if panel.name == page.panel)
        page.select(seq, None if entry and shows and shows(entry) else "inspect")

    def _step(self, by: int) -> None:
        selected, rows = self._page.selected, self._rows()
        ahead = (
            row.seq
            for row in (rows if by > 0 and selected else reversed(rows))
            if not row.is_heading and (selected is None or (row.seq - selected) * by > 0)
        )
        if seq := next(ahead, None):
            self._pick(seq)

    def _offer_actions(self) -> None:
        page = self._page
        entry = page.view.entry(page.selected)
        buttons = entry and action_buttons(page, "event", entry)
        strip = buttons and render("timeline/actions.html", seq=page.selected, buttons=buttons)
        self._strip.set_content(str(strip or ""))
