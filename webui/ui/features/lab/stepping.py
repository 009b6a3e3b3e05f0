"""Step through: where to pause, and the card of a call that is held."""

from functools import partial

from nicegui import ui

from webui.experiments.pauses import Decision, Pause
from webui.experiments.typed_values import typed_arguments
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import pretty
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .equipment import Steps, stopping_places
from .subject import lab, why_disabled
from .widgets import checkbox, disable_if_unsupported, hint, redraw_on_change


def step_button(page: Page) -> None:
    steps = page.state(Steps)

    def toggle() -> None:
        steps.on = not steps.on
        page.notify("steps")

    def refresh() -> None:
        button.props["aria-pressed"] = "true" if steps.on else "false"
        disable_if_unsupported(page, button)

    button = kit.button(t("lab.step_through"), toggle, "lab-toggle", "step-through")
    page.watch(refresh, "app", "steps")


def step_strip(page: Page) -> None:
    def first_held() -> Pause | None:
        held = [] if page.replaying else lab(page).pauses.of(page.user, page.session_id)
        return held[0] if held else None

    page.live(partial(_choices, page), "app", "steps", "mode")
    # Other news must not wipe what the user is typing into the card.
    redraw_on_change(page, first_held, _paused_card, "lab", "session", "mode")


def _choices(page: Page) -> None:
    steps = page.state(Steps)
    if not steps.on or page.info is None or page.replaying or why_disabled(page):
        return

    def read() -> None:
        steps.skipped = {name for name, box in boxes.items() if not box.value}

    with kit.testid(kit.box("hstack lab-strip lab-wrap"), "step-choices"):
        hint(t("lab.pause_before"))
        boxes = {
            name: checkbox(
                name or t("lab.model_calls"), name not in steps.skipped, f"step-{name or 'model'}"
            )
            for name in stopping_places(page)
        }
    for box in boxes.values():
        box.on_value_change(read)


def _paused_card(pause: Pause) -> None:
    def go_on(*, stop_again: bool) -> None:
        if pause.tool is None:
            pause.decide(Decision(stop_again=stop_again))
        else:
            pause.decide(Decision(typed_arguments(args.value), result.value or None, stop_again))

    with kit.testid(kit.box("callout blue vstack lab-paused"), "paused"):
        if pause.tool is None:
            from webui.insights.requests import read_messages

            ui.label(t("lab.paused_model", agent=pause.agent)).classes("lab-title")
            kit.html(render("lab/request.html", messages=read_messages(pause.details)))
        else:
            title = t("lab.paused_tool", agent=pause.agent, tool=pause.tool)
            ui.label(title).classes("lab-title")
            given = pretty(pause.details)
            args = kit.field(t("lab.arguments"), given, multiline=True, testid="paused-args")
            args.classes("lab-editor")
            result = kit.field(
                t("lab.result"),
                multiline=True,
                placeholder=t("lab.result_placeholder"),
                testid="paused-result",
            )
        with kit.row():
            kit.button(t("lab.step"), lambda: go_on(stop_again=True), "primary", "step")
            kit.button(t("lab.continue"), lambda: go_on(stop_again=False), testid="continue")
            hint(t("lab.step_hint"))
