"""Share live: a read-only link by which a class follows a session or a lesson on their phones.

`leading` says where the teacher is, `censor` and `mirror` make what the class may see of it,
`screen` renders that once, and `audience` sends it.
"""

import asyncio
from functools import partial

from nicegui import ui

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .dialog import open_dialog
from .leading import lead_shares, places_of
from .shares import Share, changes, shares

_PAUSE = 0.3
"""Seconds between two counts of the viewers, who all come at once."""


@extend.session_action("live.title", order=45)
async def _share_session(page: Page, session_id: str) -> None:
    await open_dialog(page, page.project.session(page.user, session_id))


@extend.slot("header_end", order=75)
def _button(page: Page) -> None:
    async def share() -> None:
        await open_dialog(page, next(iter(await places_of(page)), None))

    button = kit.icon_button("qr_code_2", t("live.title"), kit.one_at_a_time(share), "share-live")
    button.classes("for-audience only-presenting")


@extend.slot("header_start", order=100)
def _while_shared(page: Page) -> None:
    """Every tab has a chip for each link, whatever it shows, so that no link is forgotten."""

    def chips() -> None:
        for subject, share in shares.items():
            chip = kit.button("", partial(open_dialog, page, subject), "live-chip", "live-chip")
            page.watch(partial(relabel, chip, share), "live", "session")

    def relabel(chip: ui.button, share: Share) -> None:
        """The chip itself stays as viewers come and go, so that a click on it is not lost."""
        is_here = share.show.place.session is page.session
        label = t("live.chip" if is_here else "live.chip_elsewhere")
        chip.text = f"● {label} · {share.show.viewers}"
        chip.props["title"] = share.title

    page.live(chips, "live", of=lambda: list(shares.values())).classes("for-audience")
    page.spawn("live", _follow_shares(page))
    lead_shares(page)


async def _follow_shares(page: Page) -> None:
    with changes.listening() as listener:
        while await listener.take():
            page.notify("live")
            await asyncio.sleep(_PAUSE)
