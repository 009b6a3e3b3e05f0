"""The places where a feature adds itself to the page."""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from webui.log import Entry, Observation

if TYPE_CHECKING:
    from fastapi import APIRouter

    from webui.hosting.session import HostedSession
    from webui.server.host import Host
    from webui.ui.core.page import Page
    from webui.ui.core.view import SessionView

F = TypeVar("F", bound=Callable[..., Any])

SlotName = Literal[
    "header_start", "header_end", "composer", "strip", "sidebar_top", "sidebar", "welcome", "side"
]
Place = Literal["observation", "user", "answer", "verdict", "error", "event"]

ExportLead = Callable[["SessionView", "HostedSession"], Awaitable[str]]
"""HTML to put above a panel's `export`, for which stored requests have to be read."""

_BY_ORDER = attrgetter("order")


@dataclass(frozen=True, slots=True)
class Target:
    """What an action was offered on."""

    entry: Entry
    observation: Observation | None = None

    @property
    def seq(self) -> int:
        return self.entry.seq


@dataclass(frozen=True, slots=True)
class Panel:
    name: str
    title: str
    order: int
    build: Callable[[Page], object]
    badge: Callable[[Page], tuple[int, str]] | None
    shows: Callable[[Entry], bool] | None
    export: Callable[[SessionView], str] | None
    export_lead: ExportLead | None

    @property
    def is_main(self) -> bool:
        """The others are under "More"."""
        return self.order < 100


@dataclass(frozen=True, slots=True)
class Action:
    label: str
    order: int
    run: Callable[[Page, Target], object]
    when: Callable[[Page, Target], object] | None
    disabled: Callable[[Page, Target], str | None] | None


@dataclass(frozen=True, slots=True)
class SessionAction:
    label: str
    order: int
    run: Callable[[Page, str], object]


PANELS: list[Panel] = []
ACTIONS: dict[str, list[Action]] = defaultdict(list)
SESSION_ACTIONS: list[SessionAction] = []
SEND_CHECKS: list[Callable[[Page], Awaitable[bool]]] = []
FIRST_READS: list[Callable[[Page], Awaitable[None]]] = []
ROUTES: list[Callable[[APIRouter, Host], None]] = []
_SLOTS: dict[SlotName, list[tuple[int, Callable[[Page], object]]]] = defaultdict(list)


def panel(
    name: str,
    title: str,
    *,
    order: int,
    badge: Callable[[Page], tuple[int, str]] | None = None,
    shows: Callable[[Entry], bool] | None = None,
    export: Callable[[SessionView], str] | None = None,
    export_lead: ExportLead | None = None,
) -> Callable[[F], F]:
    """A tab, built when it is first shown. `title`, like every label here, is a catalogue key."""
    return _adding(
        lambda build: insort(
            PANELS,
            Panel(name, title, order, build, badge, shows, export, export_lead),
            key=_BY_ORDER,
        )
    )


def slot(name: SlotName, *, order: int = 50) -> Callable[[F], F]:
    return _adding(lambda build: insort(_SLOTS[name], (order, build), key=itemgetter(0)))


def action(
    place: Place,
    label: str,
    *,
    when: Callable[[Page, Target], object] | None = None,
    disabled: Callable[[Page, Target], str | None] | None = None,
    order: int = 50,
) -> Callable[[F], F]:
    """A button on a row. `disabled` gives the reason why it cannot be used, or None."""
    return _adding(
        lambda run: insort(ACTIONS[place], Action(label, order, run, when, disabled), key=_BY_ORDER)
    )


def session_action(label: str, *, order: int = 50) -> Callable[[F], F]:
    return _adding(
        lambda run: insort(SESSION_ACTIONS, SessionAction(label, order, run), key=_BY_ORDER)
    )


def before_send(check: F) -> F:
    """When the check gives False, the message is not sent, and stays in the composer."""
    return _adding(SEND_CHECKS.append)(check)


def before_build(read: F) -> F:
    """For what has to be in the page's first HTML. The page has its app, but no session yet."""
    return _adding(FIRST_READS.append)(read)


def routes(add: F) -> F:
    return _adding(ROUTES.append)(add)


def fill(name: SlotName, page: Page) -> None:
    for _, build in _SLOTS[name]:
        build(page)


def _adding(add: Callable[[Any], None]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        add(function)
        return function

    return decorate
