"""For a watched program: its command, Run again, and the address for a service."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import listed, t
from webui.ui.render.problems import problem_of

if TYPE_CHECKING:
    from webui.sources.watch.driver import WatchDriver


@dataclass(frozen=True, slots=True)
class _Shown:
    command: str | None = None
    takes_message: bool = False
    refusal: str | None = None
    """Why the command cannot be run."""
    is_running: bool = False
    has_run: bool = False
    has_address: bool = False


def _driver(page: Page) -> WatchDriver | None:
    """Not by its class, which every page would then have to import."""
    return cast("WatchDriver", page.project.driver) if page.project.can("run_command") else None


@extend.slot("strip", order=90)
def command_strip(page: Page) -> None:
    container = kit.box("contents")
    drawn: object = ()

    async def refresh() -> None:
        nonlocal drawn
        driver = _driver(page)
        shown = await _read(page, driver) if driver else None
        if (now := (shown, page.project.driver is None, page.replaying)) == drawn:
            return
        drawn = now
        is_mute = page.project.driver is None or bool(shown and not shown.takes_message)
        kit.set_page_class("watched", shown is not None)
        kit.set_page_class("takes-no-message", is_mute)
        with container.clear():
            if shown and not page.replaying:
                _draw(page, shown)
            elif page.project.driver is None:
                kit.testid(ui.label(t("watch.only_sessions")), "only-sessions").classes(
                    "muted small"
                )

    page.watch(refresh, "app", "session", "sessions", "running", "mode")


async def _read(page: Page, driver: WatchDriver) -> _Shown:
    session = page.session
    try:
        line = await driver.command_of(session)
        command = driver.commands.find(line) if line else None
    except TurnscopeError as error:
        return _Shown(refusal=str(problem_of(error)), has_address=bool(driver.standing))
    return _Shown(
        command=line,
        takes_message=bool(command and command.takes_message),
        is_running=bool(session and session.turn),
        has_run=bool(page.view.turns),
        has_address=bool(driver.standing),
    )


def _draw(page: Page, shown: _Shown) -> None:
    with kit.testid(kit.box("hstack wrap watch-strip"), "watched"):
        if shown.command:
            label = ui.label(shown.command).classes("mono ellipsis grow watch-command")
            kit.testid(label, "watched-command").props["title"] = shown.command
        else:
            ui.label(shown.refusal or t("watch.service")).classes("muted small grow")
        if shown.has_address:
            kit.button(t("watch.address"), partial(_show_address, page), "quiet private", "address")
        if shown.is_running and not page.running:
            kit.button(t("watch.stop"), partial(_stop, page), "danger", "stop-program")
        elif shown.command and not shown.is_running and (shown.has_run or not shown.takes_message):
            words = t("watch.run_again" if shown.has_run else "watch.run")
            kit.button(
                words, kit.one_at_a_time(partial(_run_again, page)), "primary", "run-program"
            )
    if shown.command and not shown.takes_message:
        ui.label(t("watch.no_message", slot="{message}")).classes("muted small private")


def _stop(page: Page) -> None:
    if page.session:
        page.session.stop()


async def _run_again(page: Page) -> None:
    driver = _driver(page)
    assert driver
    runs = page.view.turns.joined()
    tools = dict.fromkeys(each.tool for run in runs[-1:] for each in run.observations)
    question = t("watch.run_again_question", tools=listed(tools))
    if tools and not await kit.confirm(question, t("watch.run_again"), focus_cancel=True):
        return
    message = runs[-1].message.text if runs and runs[-1].message else ""
    session = await driver.run_anew(await driver.command_of(page.session), message, page.user)
    await page.open(session_id=session.id)


def _show_address(page: Page) -> None:
    driver = _driver(page)
    assert driver
    with kit.dialog(t("watch.address"), wide=True) as dialog:
        ui.label(t("watch.address_hint"))
        for name, (url, target) in driver.standing.items():
            with kit.box("watch-address"):
                kit.testid(ui.label(f"{name}={url}").classes("raw"), f"address-{name}")
                ui.label(t("watch.leads_to", url=target)).classes("muted small")
        ui.label(t("watch.address_target")).classes("muted small")
        with kit.dialog_buttons():
            kit.button(t("common.close"), dialog.close, "primary")
