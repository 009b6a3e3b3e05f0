"""Tells how to send a program's OpenTelemetry traces to this server."""

from webui.server.prefix import prefix_of
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render


@extend.slot("welcome", order=90)
def trace_offer(page: Page) -> None:
    """A project with nothing to run shows the variables at once, and any other on a click."""
    shown = kit.html("").classes("contents")
    button = kit.button(
        t("traces.offer"), lambda: _open_dialog(page), "quiet private", "traces-offer"
    )

    def refresh() -> None:
        has_driver = page.project.driver is not None
        button.set_visibility(has_driver)
        shown.set_content("" if has_driver else _variables(page))

    page.watch(refresh, "app")


def _open_dialog(page: Page) -> None:
    with kit.dialog(t("traces.offer")) as dialog:
        kit.html(_variables(page))
        with kit.dialog_buttons():
            kit.button(t("common.close"), dialog.close, "primary")


def _variables(page: Page) -> str:
    request = page.client.request
    return render(
        "traces/variables.html",
        endpoint=f"{request.url.scheme}://{request.url.netloc}{prefix_of(request.scope)}",
        project=page.host.trace_project_name,
        has_no_app=not any(each.driver for each in page.host.projects.values()),
    )
