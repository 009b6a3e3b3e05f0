"""Step through: where to pause, and the card of a call that is held."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.experiments.controls import Decision, Pause
from webui.experiments.typed_values import typed_arguments
from webui.insights.requests import read_messages
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import pretty
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .widgets import checkbox, disable_if_unsupported, hint, redraw_on_change

_DOUBLE_CLICK_SECONDS = 0.5
"""The next card's buttons wait this long, so that a double click cannot let an unseen call go."""


def step_button(page: Page) -> None:
    def toggle() -> None:
        page.controls.step_through(not page.controls.stepping)

    def refresh() -> None:
        button.props["aria-pressed"] = "true" if page.controls.stepping else "false"
        disable_if_unsupported(page, button, "stepping")

    button = kit.button(t("lab.step_through"), toggle, "lab-toggle", "step-through")
    page.watch(refresh, "app", "lab")


def step_strip(page: Page) -> None:
    def first_held() -> Pause | None:
        held = [] if page.replaying else page.controls.held(page.session_id)
        return held[0] if held else None

    redraw_on_change(page, partial(_places, page), partial(_choices, page), "app", "lab", "mode")
    # Other news must not wipe what the user is typing into the card.
    redraw_on_change(page, first_held, partial(_paused_card, page), "lab", "session", "mode")


def _places(page: Page) -> list[str | None]:
    """None for the model, then the app's own tools."""
    is_on = page.controls.stepping and not page.replaying and page.project.can("stepping")
    if not (is_on and page.info):
        return []
    return [None, *page.info.tools] if page.project.can("control_tools") else [None]


def _choices(page: Page, places: list[str | None]) -> None:

    def choose(name: str | None) -> None:
        if boxes[name].value == (name in page.controls.skipped):
            page.controls.pause_before(name, bool(boxes[name].value))

    def follow_other_tabs() -> None:
        for name, box in boxes.items():
            box.set_value(name not in page.controls.skipped)

    with kit.testid(kit.box("hstack lab-strip lab-wrap"), "step-choices"):
        hint(t("lab.pause_before"))
        boxes = {
            name: checkbox(
                name or t("lab.model_calls"),
                name not in page.controls.skipped,
                f"step-{name or 'model'}",
            )
            for name in places
        }
        page.watch(follow_other_tabs, "lab")
    for name, box in boxes.items():
        box.on_value_change(partial(choose, name))


@dataclass
class _LastStep:
    """When this tab last let a call go."""

    at: float = -math.inf


def _paused_card(page: Page, pause: Pause) -> None:
    last_step = page.state(_LastStep)

    def go_on(*, stop_again: bool) -> None:
        if pause.tool is None:
            pause.decide(Decision(stop_again=stop_again))
        else:
            pause.decide(Decision(typed_arguments(args.value), result.value or None, stop_again))
        last_step.at = time.monotonic()

    def show_outlook() -> None:
        with suppress(TurnscopeError):  # The arguments are half typed. Step says what is wrong.
            outlook.set_text(t(f"lab.if_empty.{pause.outlook(typed_arguments(args.value))}"))

    def enable_buttons() -> None:
        for button in buttons:
            button.enable()

    with kit.testid(kit.box("callout blue vstack lab-paused"), "paused"):
        if pause.tool is None:
            ui.label(t("lab.paused_model", agent=pause.agent)).classes("lab-title")
            kit.html(render("lab/request.html", messages=read_messages(pause.details)))
        else:
            title = t("lab.paused_tool", agent=pause.agent, tool=pause.tool)
            ui.label(title).classes("lab-title")
            given = pretty(pause.details)
            args = kit.field(t("lab.arguments"), given, multiline=True, testid="paused-args")
            args.classes("lab-editor")
            result = kit.field(t("lab.result"), multiline=True, testid="paused-result")
            outlook = kit.testid(ui.label().classes("muted small"), "paused-outlook")
            args.on_value_change(show_outlook)
            page.watch(show_outlook, "lab")
        with kit.row():
            buttons = [
                kit.button(t("lab.step"), lambda: go_on(stop_again=True), "primary", "step"),
                kit.button(t("lab.continue"), lambda: go_on(stop_again=False), testid="continue"),
            ]
            hint(t("lab.step_hint"))
        if (wait := last_step.at + _DOUBLE_CLICK_SECONDS - time.monotonic()) > 0:
            for button in buttons:
                button.disable()
            ui.timer(wait, enable_buttons, once=True)
