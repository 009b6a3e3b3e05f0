"""The sessions that are shared live, each with its link."""

import asyncio
from dataclasses import dataclass, field

from nicegui import background_tasks

from webui.hosting.news import Broadcast
from webui.hosting.session import HostedSession
from webui.server.links import Link, Links

from .routes import viewer_app
from .show import Show


@dataclass(eq=False, slots=True)
class Share:
    show: Show
    link: Link
    title: str
    revoked: asyncio.Event = field(default_factory=asyncio.Event)


shares: dict[HostedSession, Share] = {}
changes: Broadcast[None] = Broadcast()
"""A share began or ended, or its number of viewers changed."""


async def start_sharing(session: HostedSession, links: Links, place: str) -> None:
    """`place` is the page's own URL, or an address of this machine to listen at."""
    title = (await session.require()).title or ""
    if session in shares:
        return
    show = Show(session, on_viewers=lambda: changes.tell(None))
    open_link = links.open_under if "://" in place else links.open_at
    share = shares[session] = Share(show, open_link(place, viewer_app(show, title)), title)
    changes.tell(None)
    background_tasks.create(_until_it_ends(share, links), name="live link")


async def _until_it_ends(share: Share, links: Links) -> None:
    """Whatever ends it, the viewers are told and the link is closed."""
    ends = [
        background_tasks.create(work, name="live link")
        for work in (share.show.run(), share.revoked.wait(), links.closing.wait())
    ]
    try:
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in ends:
            task.cancel()
        share.show.dismiss()
        del shares[share.show.session]
        changes.tell(None)
        await links.close(share.link)
