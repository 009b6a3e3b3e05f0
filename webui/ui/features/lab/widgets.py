"""The controls that the dialogs and panels of experiments share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from nicegui import ui

from webui.experiments.faults import Fault
from webui.hosting.driver import Ability
from webui.hosting.project import Project
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.topics import Topic
from webui.ui.render.i18n import listed, t

from .subject import why_disabled

T = TypeVar("T")


def disable_if_unsupported(page: Page, button: ui.button, ability: Ability) -> None:
    reason = why_disabled(page, ability)
    button.set_enabled(reason is None)
    if button.props.get("title") != reason:  # Even an idle update has the browser render anew.
        button.props["title"] = reason


def redraw_on_change(
    page: Page, read: Callable[[], T | None], draw: Callable[[T], object], *topics: Topic
) -> None:
    """Draws what `read` gives, if anything."""
    page.live(lambda: (value := read()) and draw(value), *topics, of=read)


@contextmanager
def roomy_dialog(title: str) -> Iterator[ui.dialog]:
    with kit.dialog(title, wide=True) as dialog:
        dialog.classes("lab-dialog")
        yield dialog


def describe_fault(fault: Fault) -> str:
    return t(f"lab.fault.{fault.kind}", tool=fault.tool)


def hint(text: str) -> ui.label:
    return ui.label(text).classes("muted small")


def checkbox(label: str, value: bool, testid: str) -> ui.checkbox:
    return kit.testid(ui.checkbox(label, value=value).props("dense size=sm"), testid)


def armed_hint(page: Page) -> None:
    if faults := page.controls.faults:
        names = listed(map(describe_fault, faults))
        kit.testid(ui.label(t("lab.armed_too", faults=names)), "armed-too").classes("callout amber")


def allow_live_checkbox(project: Project) -> ui.checkbox:
    with kit.box("lab-option") as option:
        box = checkbox(t("lab.allow_live"), False, "allow-live")
        hint(t("lab.allow_live_hint"))
    if not project.can("control_tools"):
        option.set_visibility(False)
        hint(t("watch.fork_hint"))
    nodes = project.info.root.walk() if project.info else ()
    if own_code := [node.name for node in nodes if node.kind == "custom"]:
        hint(t("lab.runs_again", names=listed(own_code)))
    return box


def progress(done: int, total: int) -> None:
    kit.box("lab-progress", "progress").props.update({"value": done, "max": total})
