"""The sessions and lessons that are shared live, each with its link."""

import asyncio
from dataclasses import dataclass, field

from nicegui import background_tasks

from webui.hosting.news import Broadcast
from webui.hosting.session import HostedSession
from webui.server.links import Link, Links
from webui.ui.core.page import Page

from .place import Place
from .routes import viewer_app
from .show import Show


@dataclass(frozen=True, slots=True)
class SharedLesson:
    app: str
    user_id: str


Subject = HostedSession | SharedLesson
"""What a link is about. It never shows anything else."""


@dataclass(eq=False, slots=True)
class Share:
    show: Show
    link: Link
    title: str
    leader: Page | None
    """The tab that the class follows."""
    revoked: asyncio.Event = field(default_factory=asyncio.Event)


shares: dict[Subject, Share] = {}
changes: Broadcast[None] = Broadcast()
"""A share began or ended, or its number of viewers changed."""


async def start_sharing(page: Page, subject: Subject, place: Place, address: str) -> None:
    """`address` is the page's own URL, or an address of this machine to listen at."""
    title = place.take.lesson.title if place.take else (await place.session.require()).title or ""
    if subject in shares:
        return
    links: Links = page.client.request.state.links
    show = Show(place, on_viewers=lambda: changes.tell(None))
    open_link = links.open_under if "://" in address else links.open_at
    shares[subject] = Share(show, open_link(address, viewer_app(show, title)), title, page)
    changes.tell(None)
    background_tasks.create(_until_it_ends(subject, links), name="live link")


async def _until_it_ends(subject: Subject, links: Links) -> None:
    """Whatever ends it, the viewers are told and the link is closed."""
    share = shares[subject]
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
        del shares[subject]
        changes.tell(None)
        await links.close(share.link)
