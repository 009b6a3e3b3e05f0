"""The Evals panel: saved tests, the prompt loop, tables of cases, and their results."""

from collections.abc import Callable

from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.templates import render

from ..subject import why_disabled
from . import prompt, results, saved_tests, table
from .desk import View, desk_of, show

_VIEWS: dict[View, Callable[[Page], object]] = {
    "tests": saved_tests.build,
    "prompt": prompt.build,
    "table": table.build,
    "results": results.build,
}


def build_panel(page: Page) -> None:
    def build() -> object:
        if reason := why_disabled(page, "chat"):
            return kit.empty(reason)
        view = desk_of(page).view
        kit.html(render("evals/views.html", views=_VIEWS, shown=view))
        return _VIEWS[view](page)

    page.on("evals.show", lambda data: show(page, next(v for v in _VIEWS if v == data["view"])))
    with kit.box("vstack lab-panel evals"):
        page.live(build, "evals", "app")
