"""The controls that fold, fill and switch the panes. They work in the browser alone."""

from typing import Literal

from webui.ui.render.templates import render_macro

from . import kit


def frame_control(name: Literal["sidebar", "header", "timeline", "panel", "switch"]) -> None:
    kit.html(render_macro("shell/frame.html", name)).classes("contents")
