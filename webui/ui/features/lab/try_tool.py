"""Runs one tool from a form built from its schema."""

import time
from dataclasses import dataclass, field
from typing import Any

from webui.base.text import clip
from webui.hosting.app_info import ToolInfo
from webui.lab.try_tool import try_tool
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .schema_form import SchemaForm
from .subject import why_disabled
from .widgets import hint

_DOUBLE_PRESS_SECONDS = 0.5
"""What most systems allow between the halves of a double click."""


@dataclass(slots=True)
class _Form:
    """Kept through a reload of the app, so that a tool can be edited and tried again."""

    tool: str | None = None
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    last_call: tuple[str, dict[str, Any]] | None = None
    last_ended: float = 0

    def is_double_press(self, tool: str, args: dict[str, Any]) -> bool:
        """A quick tool has ended before the second Enter comes."""
        is_soon = time.monotonic() - self.last_ended < _DOUBLE_PRESS_SECONDS
        return is_soon and self.last_call == (tool, args)


def build_panel(page: Page) -> None:
    form = page.state(_Form)

    def choose(name: str) -> None:
        form.tool = name
        page.notify("try_tool")

    def build() -> None:
        tools = _own_tools(page)
        if why_disabled(page, "try_tool") or not tools:
            kit.empty(why_disabled(page, "try_tool") or t("lab.no_tools"))
            return
        chosen = tools.get(form.tool or "") or next(iter(tools.values()))
        kit.select(t("lab.tool"), list(tools), chosen.name, lambda e: choose(e.value), "try-tool")
        _tool_form(page, chosen, form)

    def shown() -> object:
        return page.app, why_disabled(page, "try_tool"), _own_tools(page), form.tool

    with kit.box("vstack lab-panel"):
        page.live(build, "app", "try_tool", of=shown)


def _own_tools(page: Page) -> dict[str, ToolInfo]:
    tools = page.info.tools if page.info else {}
    return {name: tool for name, tool in tools.items() if tool.agent is None}


def _tool_form(page: Page, tool: ToolInfo, form: _Form) -> None:
    @kit.one_at_a_time
    async def run() -> None:
        args = fields.read()
        if form.is_double_press(tool.name, args):
            return
        button.props("loading")
        try:
            tried = await try_tool(page.project, tool.name, args, page.user, page.session_id)
            outcome.set_content(render("lab/tried.html", observation=tried))
        finally:
            button.props(remove="loading")
            form.last_call, form.last_ended = (tool.name, args), time.monotonic()
        page.call("turnscope.reveal", f"#{outcome.html_id}")

    hint(clip(tool.description, 600))
    fields = SchemaForm(tool.schema or {}, form.values.setdefault(tool.name, {}), on_enter=run)
    with kit.row():
        button = kit.button(t("common.run"), run, "primary", "try-run")
        hint(t("lab.try_hint"))
    outcome = kit.testid(kit.html(""), "try-result")
    page.watch(lambda: outcome.set_content(""), "reloaded")  # It was the old code's.
