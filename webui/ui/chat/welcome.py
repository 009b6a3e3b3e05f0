"""What an empty chat offers: example prompts, and a tour."""

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.demo import About, read_about
from webui.ui import extend
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import language, t
from webui.ui.render.templates import render


def welcome(page: Page) -> None:
    def introduce() -> None:
        title.set_text(page.app)
        try:
            about, error = _about(page), None
        except TurnscopeError as unreadable:
            about, error = About("", [], []), unreadable
        description.set_text(about.description or _own_words(page))
        offers.set_content(render("chat/offers.html", about=about, error=error))

    with kit.testid(kit.box("welcome"), "welcome") as box:
        title, description = ui.label().classes("welcome-title"), ui.label().classes("muted")
        # These stay in place when the app has loaded, which is just when people click on them.
        offers = kit.html("").classes("contents")
        extend.fill("welcome", page)

    page.on("tour", lambda _: page.spawn("tour", _tour(page, _about(page).tour)))
    page.watch(introduce, "app")
    # Once the chat has a row, chat.css hides it, which is quicker than an update from here.
    page.watch(
        lambda: box.set_visibility(not (page.replaying or page.project.error)), "app", "mode"
    )


def _about(page: Page) -> About:
    return read_about(page.project.folder.path, language())


def _own_words(page: Page) -> str:
    if page.project.driver is None:
        return t("watch.choose_session")
    usual = t("watch.welcome" if page.project.can("run_command") else "chat.welcome")
    return (page.info and page.info.root.description) or usual


async def _tour(page: Page, messages: list[str]) -> None:
    """It ends early when a turn is not answered, as when the user stops it."""
    if not (messages and await commands.may_send(page)):
        return
    turn = await commands.start_turn(page, messages[0])
    session = page.session
    for message in messages[1:]:
        if (await turn.wait()).outcome != "answered" or session is None:
            return
        turn = await session.start(message, controls=page.controls)
