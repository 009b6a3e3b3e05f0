"""What an empty chat offers: example prompts, and a tour."""

from functools import partial

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.demo import read_about
from webui.ui import extend
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import language, t


def welcome(page: Page) -> None:
    with kit.testid(kit.box("welcome"), "welcome") as box:
        page.live(partial(_introduce, page), "app")
        extend.fill("welcome", page)

    # Once the chat has a row, chat.css hides it, which is quicker than an update from here.
    page.watch(
        lambda: box.set_visibility(not (page.replaying or page.project.error)), "app", "mode"
    )


def _introduce(page: Page) -> None:
    ui.label(page.app).classes("welcome-title")
    try:
        about = read_about(page.project.folder.path, language())
    except TurnscopeError as error:
        ui.label(str(error)).classes("callout amber")
        return
    own_words = page.info.root.description if page.info else ""
    usual = t("watch.welcome" if page.project.is_watched else "chat.welcome")
    if page.project.driver is None:
        usual = t("watch.choose_session")
    ui.label(about.description or own_words or usual).classes("muted")
    if about.tour:
        start_tour = partial(page.spawn, "tour")
        kit.button(t("chat.tour"), lambda: start_tour(_tour(page, about.tour)), "primary", "tour")
    if about.prompts:
        ui.label(t("chat.try_prompt")).classes("heading")
    for prompt in about.prompts:
        kit.button(prompt, partial(commands.send, page, prompt), "prompt", "prompt")


async def _tour(page: Page, messages: list[str]) -> None:
    """It ends early when a turn is not answered, as when the user stops it."""
    if not await commands.may_send(page):
        return
    turn = await commands.start_turn(page, messages[0])
    session = page.session
    for message in messages[1:]:
        if (await turn.wait()).outcome != "answered" or session is None:
            return
        turn = await session.start(message, controls=page.controls)
