"""Chooses how each tool, and the model, breaks."""

from collections.abc import Sequence

from nicegui import ui

from webui.experiments.faults import BREAKAGES, MODEL_FAULTS, Fault
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .sweep import open_sweep_dialog
from .widgets import checkbox, hint, roomy_dialog

_WORKS = "none"


async def open_faults_dialog(page: Page) -> None:
    info = await page.project.require("faults")
    answers = (page.view.verdict(run.answer_seq) for run in reversed(page.view.turns.runs))
    with_tools = next((each for each in answers if each and each.called_tools), None)

    async def sweep(answer_seq: int) -> None:
        dialog.close()
        await open_sweep_dialog(page, answer_seq)

    with roomy_dialog(t("lab.faults_title")) as dialog:
        hint(t("lab.faults_hint"))
        if not page.project.can("control_tools"):
            kit.testid(ui.label(t("watch.faults_hint")), "tools-still-run").classes("callout amber")
        for tool in info.tools:
            _row(page, tool, (*BREAKAGES, "text"))
        _row(page, None, MODEL_FAULTS)
        with kit.dialog_buttons():
            if with_tools:
                seq = with_tools.answer_seq
                kit.button(t("lab.sweep_last"), lambda: sweep(seq), testid="sweep-last")
            kit.button(t("lab.done"), dialog.close, "primary", "faults-done")


def _row(page: Page, tool: str | None, kinds: Sequence[str]) -> None:
    """Each choice is armed at once."""

    def arm() -> None:
        faults = [each for each in page.controls.faults if each.tool != tool]
        if kind.value != _WORKS:
            given = text.value if kind.value == "text" else None
            faults.append(Fault(tool=tool, kind=kind.value, text=given, once=bool(once.value)))
        page.controls.arm(faults)
        show()

    def show() -> None:
        once.set_enabled(kind.value != _WORKS)
        text.set_visibility(kind.value == "text")

    armed = next((each for each in page.controls.faults if each.tool == tool), None)
    with kit.testid(kit.box("lab-fault"), f"fault-{tool}" if tool else "model-fault"):
        ui.label(tool or t("lab.the_model")).classes("mono ellipsis" if tool else "")
        options = {each: t(f"lab.kind.{each}") for each in (_WORKS, *kinds)}
        kind = ui.toggle(options, value=armed.kind if armed else _WORKS)
        kind.props("no-caps unelevated dense").classes("lab-choice")
        # A model that always fails only fails; failing once shows how the agent recovers.
        once = checkbox(t("lab.only_once"), armed.once if armed else tool is None, "fault-once")
        given = armed.text if armed and armed.text else ""
        text = kit.field(t("lab.fault_text"), given, multiline=True, testid="fault-text")
    show()
    for control in (kind, once, text):
        control.on_value_change(arm)
