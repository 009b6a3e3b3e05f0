"""What one tab has chosen and typed in the Evals panel."""

from dataclasses import dataclass, field
from typing import Literal
from weakref import WeakKeyDictionary

from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project
from webui.lab.evals.runner import Mode
from webui.lab.evals.sheets import Sheet
from webui.ui.core.page import Page

View = Literal["tests", "prompt", "table", "results"]


@dataclass
class TableDraft:
    """A table that has not been started."""

    tests: list[str] = field(default_factory=list)
    lines: str = ""
    sheets: dict[str, Sheet] = field(default_factory=dict)
    variants: list[TurnSetup] = field(default_factory=lambda: [TurnSetup()])
    repeat: str = "5"
    at_once: int = 1


@dataclass
class Look:
    """How a batch's results are being looked at."""

    batch_id: str | None = None
    """None for the latest."""
    baseline: int = 0
    cell: tuple[int, int] | None = None
    first_row: int = 0


@dataclass
class Desk:
    view: View = "tests"
    mode: Mode = "recorded"
    look: Look = field(default_factory=Look)
    prompt: TurnSetup = field(default_factory=TurnSetup)
    prompt_at: tuple[str | None, int] | None = None
    """The session, and an entry of the turn, whose prompt is being edited."""


class _Desks(dict[tuple[str, str], Desk]):
    pass


def desk_of(page: Page) -> Desk:
    return page.state(_Desks).setdefault((page.app, page.user), Desk())


_drafts: WeakKeyDictionary[Project, dict[str, TableDraft]] = WeakKeyDictionary()
"""A draft belongs to a project's user and not to a tab, so that it outlasts a reload."""


def draft_of(page: Page) -> TableDraft:
    return _drafts.setdefault(page.project, {}).setdefault(page.user, TableDraft())


def keep_draft(page: Page, draft: TableDraft) -> None:
    _drafts.setdefault(page.project, {})[page.user] = draft


def show(page: Page, view: View) -> None:
    desk_of(page).view = view
    page.notify("evals")
    page.show_panel("evals")
