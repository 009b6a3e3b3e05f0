"""Share live: a read-only link by which a class follows one session on their own phones.

`censor` and `mirror` make what they may see, `screen` renders it once, and `audience` sends it.
"""

import asyncio
from functools import partial

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .dialog import open_dialog
from .shares import changes, shares

_PAUSE = 0.3
"""Seconds between two counts of the viewers, who all come at once."""


@extend.session_action("live.title", order=45)
async def _share_session(page: Page, session_id: str) -> None:
    await open_dialog(page, page.project.session(page.user, session_id))


@extend.slot("header_end", order=75)
def _button(page: Page) -> None:
    share = kit.one_at_a_time(lambda: open_dialog(page, page.session))
    button = kit.icon_button("qr_code_2", t("live.title"), share, "share-live")
    button.classes("for-audience only-presenting")


@extend.slot("header_start", order=100)
def _while_shared(page: Page) -> None:
    """In every tab, whichever session it shows, so that no link is forgotten."""

    def chips() -> None:
        for session, share in shares.items():
            label = t("live.chip" if session is page.session else "live.chip_elsewhere")
            opens = partial(open_dialog, page, session)
            chip = kit.button(f"● {label} · {share.show.viewers}", opens, "live-chip", "live-chip")
            chip.props["title"] = share.title

    page.live(chips, "live", "session").classes("for-audience")
    page.spawn("live", _follow_shares(page))
    _lead_replays(page)


async def _follow_shares(page: Page) -> None:
    with changes.listening() as listener:
        while await listener.take():
            page.notify("live")
            await asyncio.sleep(_PAUSE)


def _lead_replays(page: Page) -> None:
    told: object = None

    def lead() -> None:
        nonlocal told
        position = page.moment.last_seq if page.moment else None
        if (now := (position, page.session, list(shares.values()))) != told:
            told = now
            for session, share in shares.items():
                share.show.lead(page, position if session is page.session else None)

    def leave() -> None:
        for share in shares.values():
            share.show.lead(page, None)

    page.watch(lead, "replay", "mode", "live")
    page.client.on_delete(leave)
