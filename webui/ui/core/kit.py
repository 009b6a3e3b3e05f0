"""The page's controls, in one look."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self, TypeVar

from markupsafe import Markup
from nicegui import context, ui

from webui.base.errors import TurnscopeError
from webui.base.paths import STATIC_DIR
from webui.base.plain import plain_text
from webui.base.text import clip
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of

E = TypeVar("E", bound=ui.element)


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


class _Island(ui.element, component=STATIC_DIR / "js" / "island.js"):
    """An island's one child must never be replaced, since the browser would not notice."""


def island(classes: str, tag: str = "div") -> ui.element:
    """A lasting box that the browser redraws apart from the rest of the page."""
    with _Island():
        return box(classes, tag)


def row() -> ui.element:
    return box("hstack")


def column() -> ui.element:
    return box("vstack")


def testid(element: E, name: str | None) -> E:
    if name:
        element.props["data-testid"] = name
    return element


_named = testid  # For the functions below, whose parameter hides the name.


def button(
    label: str,
    on_click: Callable[..., Any] | None = None,
    kind: str = "",
    testid: str | None = None,
) -> ui.button:
    made = ui.button(label, on_click=on_click, color=None).classes(f"btn {kind}")
    made.props.update({"flat": True, "no-caps": True, "no-wrap": True, "ripple": False})
    return _named(made, testid)


def icon_button(icon: str, label: str, on_click: Callable[..., Any], testid: str) -> ui.button:
    made = button("", on_click, "quiet icon", testid)
    made.props.update({"icon": icon, "aria-label": label, "title": label})
    return made


@contextmanager
def menu_button(label: str, testid: str | None = None) -> Iterator[ui.button]:
    with button(label, kind="with-menu", testid=testid) as made, menu():
        yield made


def menu() -> ui.menu:
    return ui.menu().props("auto-close :offset=[0,4] :transition-duration=80")


def chip(text: str, tone: str = "grey") -> ui.label:
    return ui.label(text).classes(f"chip {tone}")


class _Html(ui.html):
    def set_content(self, content: str) -> Self:
        """What is read in the background may arrive after the user has left its view."""
        return self if self.is_deleted else super().set_content(content)


def html(markup: str) -> ui.html:
    """Only for HTML that our own templates made."""
    return _Html(str(markup), sanitize=False)


def empty_html(text: str) -> Markup:
    return Markup('<div class="empty">{}</div>').format(text)


def empty(text: str) -> ui.label:
    return ui.label(text).classes("empty")


def complaint(name: str) -> Callable[[str], None]:
    """A place for what is wrong with a form. It is hidden until the function gets a text."""
    label = testid(ui.label().classes("callout red").props("role=alert"), name)
    label.set_visibility(False)

    def complain(text: str) -> None:
        label.set_text(plain_text(text))
        label.set_visibility(True)

    return complain


def field(
    label: str,
    value: str = "",
    multiline: bool = False,
    password: bool = False,
    placeholder: str = "",
    testid: str | None = None,
) -> ui.input:
    made = (
        ui.textarea(label or None, value=value, placeholder=placeholder).props("autogrow")
        if multiline
        else ui.input(label or None, value=value, placeholder=placeholder, password=password)
    )
    made.props["aria-label"] = label or placeholder
    return _named(made.props("outlined dense stack-label").classes("field"), testid)


def select(
    label: str,
    options: list[Any] | dict[Any, str],
    value: Any = None,
    on_change: Callable[..., Any] | None = None,
    testid: str | None = None,
) -> ui.select:
    made = ui.select(options, label=label or None, value=value, on_change=on_change)
    return _named(made.props("outlined dense options-dense stack-label").classes("field"), testid)


@contextmanager
def dialog(title: str, wide: bool = False) -> Iterator[ui.dialog]:
    """Opens at once, and is deleted when it has closed."""
    # At the page's root, so that it outlives the button or menu that opened it.
    with context.client.content, ui.dialog(value=True).props(":transition-duration=100") as made:
        made.on("hide", made.delete)
        made.props["aria-label"] = title
        with _named(box("dialog wide" if wide else "dialog"), "dialog"):
            with box("hstack dialog-head"):
                ui.label(title).classes("dialog-title grow")
                icon_button("close", t("common.close"), made.close, "dialog-close")
            yield made


def dialog_buttons() -> ui.element:
    return box("hstack dialog-buttons")


async def confirm(question: str, label: str, *, focus_cancel: bool = False) -> bool:
    """With `focus_cancel`, a second Enter meant for the button behind it agrees to nothing."""
    with dialog(question) as asked, dialog_buttons():
        cancel = button(t("common.cancel"), asked.close, testid="cancel")
        agree = button(label, lambda: asked.submit(True), "primary", "confirm")
        (cancel if focus_cancel else agree).props("autofocus")
    return bool(await asked)


async def ask(title: str, label: str, value: str = "") -> str | None:
    """A line of text, or None if the user cancels."""
    with dialog(title) as asked:
        answer = field(label, value, testid="dialog-field").props("autofocus")
        answer.on("focus", js_handler="() => document.activeElement.select()")
        on_enter(answer, lambda: asked.submit(answer.value))
        with dialog_buttons():
            button(t("common.cancel"), asked.close)
            button(t("common.ok"), lambda: asked.submit(answer.value), "primary", "confirm")
    given: str | None = await asked
    return given


def on_enter(element: ui.element, handler: Callable[..., Any]) -> None:
    """Handles Enter, unless that press only confirms the characters of an input method."""
    unless_composing = "(e) => { if (!e.isComposing && e.keyCode !== 229) emit() }"
    element.on("keydown.enter", handler, js_handler=unless_composing)


def one_at_a_time(handler: Callable[[], Awaitable[object]]) -> Callable[[], Awaitable[None]]:
    """Ignores a press that comes while the last one is being handled."""
    busy = asyncio.Lock()

    async def guarded() -> None:
        if not busy.locked():
            async with busy:
                await handler()

    return guarded


def set_page_class(name: str, present: bool) -> None:
    """For CSS that rearranges the page. A `:has()` there would restyle it all at every token."""
    with context.client.content:
        ui.query("html").classes(add=name if present else None, remove=None if present else name)


def toast(text: str) -> None:
    ui.notify(text, position="top", classes="toast")


def show_error(error: BaseException) -> None:
    if isinstance(error, TurnscopeError):
        said = problem_of(error)
        message, remedy = str(replace(said, remedy=None)), said.remedy
    else:
        message, remedy = f"{type(error).__name__}: {error}", t("common.unexpected")
        ui.run_javascript(f"console.error({json.dumps(message)})")
    ui.notify(
        plain_text(clip(message, 1000)),
        caption=remedy,
        position="top",
        classes="toast red",
        multi_line=True,
        close_button=t("common.close"),
        timeout=20_000,
    )
