"""The faults that are armed: the header's button, and a reminder above the composer."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from nicegui import ui

from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .equipment import equip_turns
from .subject import lab
from .widgets import disable_if_unsupported, redraw_on_change

if TYPE_CHECKING:
    from webui.experiments.faults import Fault


def armed_faults(page: Page) -> list[Fault]:
    return list(lab(page).faults.get(page.user, ()))


def arm_faults(page: Page, faults: Iterable[Fault]) -> None:
    """Replaces this user's faults for the app. A turn that is running sees the change too."""
    lab(page).faults[page.user][:] = faults
    equip_turns(page)
    lab(page).changed()


def describe(fault: Fault) -> str:
    return t(f"lab.fault.{fault.kind}", tool=fault.tool)


def faults_button(page: Page) -> None:
    async def open_dialog() -> None:
        from .faults_dialog import open_faults_dialog

        await open_faults_dialog(page)

    def refresh() -> None:
        count = len(armed_faults(page))
        button.set_text(t("lab.faults_armed", count=count) if count else t("lab.faults"))
        button.classes(**{"add" if count else "remove": "lab-armed"})
        disable_if_unsupported(page, button)

    button = kit.button(t("lab.faults"), open_dialog, testid="faults").classes("private")
    page.watch(refresh, "app", "session", "lab", "running")


def armed_strip(page: Page) -> None:
    def disarm(fault: Fault) -> None:
        arm_faults(page, [each for each in armed_faults(page) if each != fault])

    def shown() -> list[Fault]:
        return [] if page.replaying else armed_faults(page)

    def draw(faults: list[Fault]) -> None:
        for fault in faults:
            with kit.testid(kit.box("callout amber hstack lab-strip"), "armed-fault"):
                key = "lab.armed_once" if fault.once else "lab.armed_always"
                ui.label(t(key, fault=describe(fault))).classes("grow")
                kit.button(t("lab.disarm"), partial(disarm, fault), "quiet", "disarm")

    # A fault that fires once is gone by the time its turn ends.
    redraw_on_change(page, shown, draw, "app", "session", "lab", "running", "mode")
