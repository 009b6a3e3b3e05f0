"""The demo provider knows only its script's questions, so those not yet asked stay on offer."""

from webui.base.errors import TurnscopeError
from webui.demo import read_about
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import language
from webui.ui.render.templates import render


def next_prompts(page: Page) -> None:
    def refresh() -> None:
        try:
            prompts, error = _not_asked(page), None
        except TurnscopeError as unreadable:
            prompts, error = [], unreadable
        offer.set_content(
            render("chat/next_prompts.html", prompts=prompts, error=error, busy=page.running)
        )

    offer = kit.html("").classes("contents")
    page.on("ask", lambda data: commands.send(page, data["prompt"]))
    page.watch(refresh, "app", "session", "running", "mode")


def _not_asked(page: Page) -> list[str]:
    view, app = page.view, page.project.app
    if (
        not (view.turns and app and app.scripted)
        or page.replaying
        or not app.model_settings().scripted
    ):
        return []

    asked = {turn.message.text for turn in view.turns if turn.message and not turn.rewound}
    return [each for each in read_about(app.folder.path, language()).prompts if each not in asked]
