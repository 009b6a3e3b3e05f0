"""One screen for an app, across its sessions."""

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .screen import OverviewScreen


@extend.slot("sidebar_top", order=10)
def overview_button(page: Page) -> None:
    screen = OverviewScreen(page)
    kit.button(t("overview.title"), screen.open, "overview-button", "open-overview").props(
        "icon=insights"
    )
    page.watch(screen.follow_address, "session")
