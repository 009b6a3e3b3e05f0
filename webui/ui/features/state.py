"""The State panel: the session's state, what each event changed, and an editor."""

import json
from dataclasses import dataclass
from typing import Any

from nicegui import ui

from webui.base import foreign_json
from webui.base.errors import SessionNotFoundError
from webui.base.keys import REDACTED
from webui.base.plain import plain
from webui.log import Entry, Event, InitialState, TurnStarted
from webui.log.storage.state import changes
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.render.formats import pretty
from webui.ui.render.i18n import t
from webui.ui.render.sentences import translated
from webui.ui.render.templates import render

_MAX_EDITED_CHARS = 100_000
"""A larger value is left out of the editor, whose whole text crosses the socket at every key."""


@dataclass(frozen=True, slots=True)
class StateChange:
    entry: Entry
    before: dict[str, Any]
    """The old value of each changed key that had one."""
    after: dict[str, Any]


class StateHistory:
    def __init__(self) -> None:
        self.state: dict[str, Any] = {}
        self.changes: list[StateChange] = []

    def add(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted):
            self.state |= entry.shared_state
        elif after := changes(entry):
            before = {name: self.state[name] for name in after if name in self.state}
            self.changes.append(StateChange(entry, before, after))
            self.state |= after


def _only_changes_state(entry: Entry) -> bool:
    if isinstance(entry, Event):
        return bool(entry.actions.state_delta) and not entry.content
    return isinstance(entry, InitialState)


@extend.panel("state", "state.title", order=50, shows=_only_changes_state)
def state_panel(page: Page) -> None:
    shown: object = None

    async def show_state() -> None:
        table.set_content(render("state/values.html", state=await _current_state(page)))

    async def follow_log() -> None:
        nonlocal shown
        moment = (page.view, len(page.view.fold(StateHistory).changes))
        if moment != shown:
            shown = moment
            await show_state()

    def show_button() -> None:
        edit.set_text(t("state.edit" if page.session else "state.set_initial"))
        edit.set_visibility(
            page.project.can("edit_state") and not (page.replaying or page.presenting)
        )
        edit.set_enabled(not page.running)

    with kit.box("hstack state-head"):
        ui.label(t("state.now")).classes("heading grow")
        edit = kit.button("", lambda: _open_editor(page), testid="state-edit")
    table = kit.testid(kit.html("").classes("state-values"), "state-values")
    ui.label(t("state.changes")).classes("heading state-head")
    RowList(
        page,
        rows=lambda: page.view.fold(StateHistory).changes,
        render=lambda change: render("state/change.html", change=change, who=_who(change.entry)),
        key=lambda change: change.entry.seq,
        empty=lambda: kit.empty_html(t("state.no_changes")),
        newest_first=True,
        row_height=70,
    )
    page.watch(follow_log, "log", "mode")
    page.watch(show_state, "sessions")  # Any of them may have changed the shared keys.
    page.watch(show_button, "app", "session", "running", "mode")


def _who(entry: Entry) -> str:
    if not isinstance(entry, Event):
        return t("state.initial")
    if entry.actions.rewind_before_invocation_id:
        return t("state.by_rewind")
    if entry.author == "user":
        return t("state.by_user")
    tools = [response.name for response in entry.get_function_responses()]
    return " · ".join([entry.author, *tools])


async def _current_state(page: Page) -> dict[str, Any]:
    if page.replaying:
        return page.view.fold(StateHistory).state
    if page.session is None:
        return await page.project.store.shared_state(page.project.storage_name, page.user)
    # The store also knows what other sessions have since done to the shared keys.
    try:
        return await page.project.store.state(page.session.store_key)
    except SessionNotFoundError:  # It has just been deleted, and the page is about to leave it.
        return {}


async def _open_editor(page: Page) -> None:
    session, state = page.session, await _current_state(page)
    before = _editable(state)

    async def save() -> None:
        try:
            after = plain(foreign_json.load((field.value or "").strip().encode() or b"{}"))
            if not isinstance(after, dict):
                raise ValueError(t("state.not_an_object"))
        except ValueError as error:
            complain(translated(str(error)))
            return
        delta = _difference(before, after)
        if REDACTED in str(delta):
            complain(t("state.holds_hidden_key"))
            return
        if delta and session:
            await session.edit_state(delta)
        elif delta:
            created = await page.project.create_session(page.user, state=delta)
            await page.open(session_id=created.id)
        dialog.close()

    with kit.dialog(t("state.edit" if session else "state.set_initial"), wide=True) as dialog:
        ui.label(t("state.editor_hint")).classes("muted small")
        if too_large := [name for name in state if name not in before]:
            ui.label(t("state.too_large", names=", ".join(too_large))).classes("callout amber")
        text, example = pretty(before) if before else "", '{"city": "Paris", "user:name": "Ann"}'
        field = kit.field("JSON", text, multiline=True, placeholder=example, testid="state-json")
        field.classes("state-json").props("autofocus spellcheck=false")
        complain = kit.complaint("state-problem")
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            kit.button(t("common.save"), save, "primary", "state-save")


def _editable(state: dict[str, Any]) -> dict[str, Any]:
    """As many keys as fit in the editor, the smallest first, in their own order."""
    sizes = {name: len(pretty(value)) for name, value in state.items()}
    room, fitting = _MAX_EDITED_CHARS, set()
    for name in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[name]) >= 0:
            fitting.add(name)
    return {name: value for name, value in state.items() if name in fitting}


def _difference(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """A key cannot be deleted, so one that is left out becomes None. `1` differs from `true`."""
    return {
        name: value
        for name, value in (dict.fromkeys(before) | after).items()
        if name not in before or json.dumps(value) != json.dumps(before[name])
    }
