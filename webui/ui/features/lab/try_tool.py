"""Runs one tool from a form built from its schema."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nicegui import ui

from webui.experiments.typed_values import typed_argument
from webui.hosting.app_info import ToolInfo
from webui.lab.try_tool import try_tool
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import clip
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .subject import why_disabled
from .widgets import hint

Schema = dict[str, Any]

_DOUBLE_PRESS_SECONDS = 0.5
"""What most systems allow between the halves of a double click."""


@dataclass(slots=True)
class _Form:
    """Kept through a reload of the app, so that a tool can be edited and tried again."""

    tool: str | None = None
    values: dict[tuple[str, str], Any] = field(default_factory=dict)
    last_call: tuple[str, dict[str, Any]] | None = None
    last_press: float = 0

    def is_double_press(self, tool: str, args: dict[str, Any]) -> bool:
        """A quick tool has ended before the second Enter comes."""
        is_soon = time.monotonic() - self.last_press < _DOUBLE_PRESS_SECONDS
        is_same = self.last_call == (tool, args)
        self.last_call, self.last_press = (tool, args), time.monotonic()
        return is_soon and is_same


def build_panel(page: Page) -> None:
    form = page.state(_Form)

    def choose(name: str) -> None:
        form.tool = name
        page.notify("try_tool")

    def build() -> None:
        tools = page.info.tools if page.info else {}
        tools = {name: tool for name, tool in tools.items() if tool.agent is None}
        if why_disabled(page, "try_tool") or not tools:
            kit.empty(why_disabled(page, "try_tool") or t("lab.no_tools"))
            return
        chosen = tools.get(form.tool or "") or next(iter(tools.values()))
        kit.select(t("lab.tool"), list(tools), chosen.name, lambda e: choose(e.value), "try-tool")
        _tool_form(page, chosen, form)

    with kit.box("vstack lab-panel"):
        page.live(build, "app", "try_tool")


def _tool_form(page: Page, tool: ToolInfo, form: _Form) -> None:
    @kit.one_at_a_time
    async def run() -> None:
        args = {name: value for name, read in readers.items() for value in read()}
        if form.is_double_press(tool.name, args):
            return
        button.props("loading")
        try:
            tried = await try_tool(page.project, tool.name, args, page.user, page.session_id)
        finally:
            button.props(remove="loading")
        outcome.set_content(render("lab/tried.html", observation=tried))
        page.call("turnscope.reveal", f"#{outcome.html_id}")

    hint(clip(tool.description, 600))
    schema = tool.schema or {}
    readers = {}
    fields = kit.box("lab-fields")
    for name, parameter in schema.get("properties", {}).items():
        label = name if name in schema.get("required", ()) else t("lab.optional", name=name)
        with fields:
            control, readers[name] = _field(name, label, _resolve(parameter, schema))
        control.value = form.values.get((tool.name, name), control.value)
        control.on_value_change(lambda e, key=(tool.name, name): form.values.update({key: e.value}))
        if isinstance(control, ui.input) and not isinstance(control, ui.textarea):
            kit.on_enter(control, run)
    with kit.row():
        button = kit.button(t("common.run"), run, "primary", "try-run")
        hint(t("lab.try_hint"))
    outcome = kit.testid(kit.html(""), "try-result")


def _field(
    name: str, label: str, schema: Schema
) -> tuple[ui.input | ui.select, Callable[[], list[Any]]]:
    """The control, and what reads it: one value, or none if it is left blank."""
    testid, kind = f"try-arg-{name}", schema.get("type")
    if choices := schema.get("enum") or ([True, False] if kind == "boolean" else None):
        options = {
            i: each if isinstance(each, str) else str(each).lower()
            for i, each in enumerate(choices)
        }
        select = kit.select(label, options, testid=testid).props("clearable")
        return select, lambda: [] if select.value is None else [choices[select.value]]
    example = {"array": "[…]", "object": "{…}"}.get(str(kind), kind or "")
    default = schema.get("default")
    text = kit.field(
        label,
        multiline=kind in ("array", "object"),
        placeholder=str(schema.get("description") or (example if default is None else default)),
        testid=testid,
    )
    return text, lambda: [typed_argument(text.value, name, kind)] if text.value else []


def _resolve(parameter: Any, root: Schema) -> Schema:
    """Sees through `X | None` and through references to the schema's definitions."""
    if not isinstance(parameter, dict):
        return {}
    options = [each for each in parameter.get("anyOf", ()) if each != {"type": "null"}]
    schema = parameter | (options[0] if len(options) == 1 else {})
    name = str(schema.get("$ref")).rpartition("/")[2]
    resolved: Schema = root.get("$defs", {}).get(name, {}) | schema
    return resolved
