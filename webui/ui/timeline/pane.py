"""The timeline's pane: its list, its filter, and the actions on the selected row."""

from collections.abc import Callable, Sequence

from nicegui import ui

from webui.base.escapes import unescaped
from webui.insights.steps import Step
from webui.log import Event
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.actions import action_buttons
from webui.ui.core.frame import frame_control
from webui.ui.core.page import Page
from webui.ui.core.step_list import StepList
from webui.ui.core.step_tree import Outline, TreeRow
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .lines import describe
from .rows import Timeline, is_turn_heading, problems_of, render_row


class _Filter:
    """The rows that match, under the headings of their turns and steps."""

    def __init__(self, view: SessionView, text: str, only: str | None) -> None:
        self.view = view
        self.wanted = text, only
        self.unchecked = view.unchecked
        """A verdict that is still to come may change which rows match."""
        self._outline = Outline(view.fold(Timeline), self._search)

    def rows(self) -> Sequence[TreeRow | Step]:
        self.view.fold(Timeline)
        return self._outline.rows()

    def _search(self, turn: Step) -> list[TreeRow | Step]:
        found = self._outline.tree.search(turn, self._matches)
        pairs = zip(found, [*found[1:], None], strict=False)
        return [
            row
            for row, after in pairs
            if not is_turn_heading(row) or (after and not is_turn_heading(after))
        ]

    def _matches(self, row: TreeRow | Step) -> bool:
        text, only = unescaped(self.wanted[0]).casefold(), self.wanted[1]
        if isinstance(row, Step):
            return not only and any(
                text in each.casefold() for each in (row.title, row.prompt or "")
            )
        if is_turn_heading(row):
            return True
        line, entry = describe(self.view, row.entry, row.step), row.entry
        if only and only not in problems_of(self.view, entry, line):
            return False
        words = [line.word, line.text, line.note, entry.author]
        words += (step.title for step in row.step.path)
        if text and isinstance(entry, Event):
            words += entry.text, *(each.text for each in entry.turnscope.observations or ())
            words += (call.model_dump_json() for call in entry.get_function_calls())
        return any(text in unescaped(each).casefold() for each in words)


class _TimelineList(StepList[TreeRow]):
    def __init__(self, page: Page, wanted: Callable[[], tuple[str, str | None]]) -> None:
        """`wanted` gives the filter's text, and the kind of problem that is kept."""
        self._wanted = wanted
        self._filter: _Filter | None = None
        super().__init__(
            page,
            "timeline",
            Timeline,
            render_row,
            opens=lambda _: True,
            row_height=27,
            empty=lambda: kit.empty_html(
                t("timeline.no_match" if self._filter else "timeline.empty")
            ),
        )

    def rows(self) -> Sequence[TreeRow | Step]:
        view, wanted, known = self._page.view, self._wanted(), self._filter
        if not any(wanted):
            self._filter = None
            return super().rows()
        is_outdated = known and known.unchecked and not view.unchecked
        if known is None or is_outdated or (known.view, known.wanted) != (view, wanted):
            known = self._filter = _Filter(view, *wanted)
        known.unchecked = view.unchecked
        return known.rows()


class TimelinePane:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._only: str | None = None
        """The kind of problem that is kept, or "any"."""
        with kit.box("pane-head"):
            frame_control("timeline")
            ui.label(t("timeline.title")).classes("pane-title")
            self._text = kit.field("", placeholder=t("timeline.filter"), testid="timeline-filter")
            self._steps_only = kit.button(
                t("steps.only"), self._toggle_steps, "repeats", testid="steps-only"
            ).props("aria-pressed=false")
            self._toggle = kit.button(
                t("timeline.problems_only"), lambda: self._toggle_problems(), testid="problems-only"
            ).props("aria-pressed=false")
        self._list = _TimelineList(page, lambda: (self._text.value.strip().casefold(), self._only))
        kit.testid(self._list, "timeline")
        self._text.props("debounce=150").on_value_change(self._list.follow)
        self._strip = kit.html("").classes("event-actions")
        page.watch(self._offer_actions, "selection", "running", "mode", "app")
        page.watch(self._offer_steps_only, "log")
        page.on("pick", lambda data: self._pick(int(data["seq"])))
        page.on("step", lambda data: self._step(int(data["by"])))
        page.on("problems", lambda data: self._toggle_problems(data.get("kind")))

    def _offer_steps_only(self) -> None:
        self._steps_only.set_visibility(self._page.view.fold(Timeline).has_steps)

    def _toggle_steps(self) -> None:
        is_on = self._steps_only.props["aria-pressed"] != "true"
        self._steps_only.props["aria-pressed"] = "true" if is_on else "false"
        self._list.open_by_default(lambda step: not is_on or bool(step.children))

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
        """Moves in the order of the rows on screen, which parallel steps take out of the log's."""
        selected, rows = self._page.selected, self._list.rows()
        seqs = [*dict.fromkeys(row.seq for row in rows if not is_turn_heading(row))]
        if selected is None:
            ahead = seqs[-1:]
        elif selected in seqs:
            index = seqs.index(selected)
            ahead = seqs[index + 1 :] if by > 0 else seqs[:index][::-1]
        else:
            ahead = [seq for seq in seqs[::by] if (seq - selected) * by > 0]
        if ahead:
            self._pick(ahead[0])

    def _offer_actions(self) -> None:
        page = self._page
        entry = page.view.entry(page.selected)
        buttons = entry and action_buttons(page, "event", entry)
        strip = buttons and render("timeline/actions.html", seq=page.selected, buttons=buttons)
        self._strip.set_content(str(strip or ""))
