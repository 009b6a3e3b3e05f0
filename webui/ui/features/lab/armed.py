"""The faults that are armed: the header's button, and a reminder above the composer."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from nicegui import ui

from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .widgets import describe_fault, disable_if_unsupported, redraw_on_change

if TYPE_CHECKING:
    from webui.experiments.faults import Fault


def faults_button(page: Page) -> None:
    async def open_dialog() -> None:
        from .faults_dialog import open_faults_dialog

        await open_faults_dialog(page)

    def refresh() -> None:
        count = len(page.controls.faults)
        button.set_text(t("lab.faults_armed", count=count) if count else t("lab.faults"))
        button.classes(**{"add" if count else "remove": "lab-armed"})
        disable_if_unsupported(page, button, "faults")

    button = kit.button(t("lab.faults"), open_dialog, testid="faults").classes("private")
    page.watch(refresh, "app", "session", "lab", "running")


def armed_strip(page: Page) -> None:
    def disarm(fault: Fault) -> None:
        page.controls.arm([each for each in page.controls.faults if each != fault])

    def shown() -> list[Fault]:
        return [] if page.replaying else list(page.controls.faults)

    def draw(faults: list[Fault]) -> None:
        for fault in faults:
            with kit.testid(kit.box("callout amber hstack lab-strip"), "armed-fault"):
                key = "lab.armed_once" if fault.once else "lab.armed_always"
                ui.label(t(key, fault=describe_fault(fault))).classes("grow")
                kit.button(t("lab.disarm"), partial(disarm, fault), "quiet", "disarm")

    # A fault that fires once is gone by the time its turn ends.
    redraw_on_change(page, shown, draw, "app", "session", "lab", "running", "mode")
