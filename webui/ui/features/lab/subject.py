"""What an experiment is made on: the page's app, its open session and a turn of it."""

from webui.base.errors import SessionNotFoundError
from webui.hosting.session import HostedSession
from webui.lab.lab import Lab, lab_of
from webui.log.turns import Turn, Turns
from webui.ui.core.page import Page
from webui.ui.render.i18n import t


def lab(page: Page) -> Lab:
    return lab_of(page.hosted_app)


def why_disabled(page: Page) -> str | None:
    return t("lab.unsupported") if page.info and page.info.no_experiments else None


def shown_session(page: Page) -> HostedSession:
    if page.session is None:
        raise SessionNotFoundError(t("lab.no_session"))
    return page.session


async def read_turn(page: Page, seq: int) -> Turn:
    session = shown_session(page)
    if page.view.complete:
        return page.view.turns.holding(seq)
    return Turns(await session.app.services.store.read(session.store_key)).holding(seq)
