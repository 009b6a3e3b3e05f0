"""What an experiment is made on: the page's app, its open session and a turn of it."""

from webui.base.errors import SessionNotFoundError
from webui.hosting.driver import Ability
from webui.hosting.session import HostedSession
from webui.log.turns import Turn, Turns
from webui.ui.core.page import Page
from webui.ui.render.i18n import t


def why_disabled(page: Page, ability: Ability = "replay") -> str | None:
    if page.project.can(ability):
        needs_command = page.view.turns and page.view.turns[0].started.conversation
        is_foreign = ability == "replay" and needs_command and not page.project.can("run_command")
        return t("lab.unable.not_this_app") if is_foreign else None
    return t(f"lab.unable.{page.info.source if page.info else 'no_code'}")


def shown_session(page: Page) -> HostedSession:
    if page.session is None:
        raise SessionNotFoundError(t("lab.no_session"))
    return page.session


async def read_turn(page: Page, seq: int) -> Turn:
    session = shown_session(page)
    if page.view.complete:
        return page.view.turns.holding(seq)
    return Turns(await session.read()).holding(seq)
