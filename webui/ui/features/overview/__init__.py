"""One screen for an app, across its sessions."""

from contextlib import suppress

from webui.base.errors import TurnscopeError
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .screen import FirstReading, OverviewScreen, is_addressed


@extend.before_build
async def read_for_a_link(page: Page) -> None:
    if is_addressed(page):
        with suppress(TurnscopeError):  # The screen reads again, and shows the error.
            page.state(FirstReading).reading = await page.project.index.read()


@extend.slot("sidebar_top", order=10)
def overview_button(page: Page) -> None:
    screen = OverviewScreen(page)
    kit.button(t("overview.title"), screen.open, "quiet overview-button", "open-overview").props(
        "icon=insights"
    )
    page.watch(screen.follow_address, "session")
