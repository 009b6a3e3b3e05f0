"""What the page has to say about the app itself, above the chat and above the composer."""

from nicegui import ui

from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .replies import can_run_again, run_last_turn_again


def app_notices(page: Page) -> None:
    shown = kit.html("").classes("app-notices")

    def show() -> None:
        project = page.project
        notices = render(
            "shell/notices.html",
            project=project,
            refusal=page.problem,
            unstored=page.feed.unstored,
        )
        shown.set_content(str(notices))

    page.watch(show, "app", "session", "running")
    page.on("reload", lambda _: page.project.require_app().reload())


def reload_notice(page: Page) -> None:
    with kit.testid(kit.box("callout blue hstack"), "reloaded") as notice:
        ui.label(t("chat.reloaded")).classes("grow")
        again = kit.button(t("chat.run_again"), lambda: run_last_turn_again(page), "", "run-again")
        kit.icon_button("close", t("common.close"), lambda: notice.set_visibility(False), "dismiss")

    def offer() -> None:
        if notice.visible:
            again.set_visibility(can_run_again(page))

    page.watch(lambda: notice.set_visibility(page.project.error is None), "reloaded")
    page.watch(lambda: notice.set_visibility(False), "sent", "session")
    page.watch(offer, "reloaded", "running", "mode")
