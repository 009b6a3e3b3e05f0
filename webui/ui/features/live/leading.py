"""Tells each live link where the teacher's tab is."""

from dataclasses import replace

from webui.base.errors import TurnscopeError
from webui.ui.core.page import Page
from webui.ui.features.lessons.moves import OpenStep
from webui.ui.features.replay import position_of

from .place import Place
from .shares import Share, SharedLesson, Subject, changes, shares


async def places_of(page: Page) -> dict[Subject, Place]:
    """What the tab shows: its lesson first, if the session is one of that lesson's own."""
    try:
        opened = await OpenStep.of(page)
    except TurnscopeError:  # The lesson's pane shows it.
        opened = None
    if (session := page.session) is None:
        return {}
    place = Place(session, position_of(page))
    if opened is None or opened.take.name_of(session) is None:
        return {session: place}
    lesson = SharedLesson(opened.take.app, page.user)
    return {lesson: replace(place, take=opened.take, step=opened.step), session: place}


def lead_shares(page: Page) -> None:
    told: dict[Subject, Place] = {}

    async def lead() -> None:
        nonlocal told
        before, told = told, await places_of(page)
        for subject, share in shares.items():
            place = told.get(subject)
            if place and place != before.get(subject) and _may_lead(page, share):
                share.leader = page
            if share.leader is page:
                _move(share, place or replace(share.show.place, is_left=True))

    def close() -> None:
        """The class stays where it is, so that a reload shows nothing early."""
        for share in shares.values():
            if share.leader is page:
                share.leader = None

    page.watch(lead, "session", "lesson", "replay", "mode")
    page.client.on_delete(close)


def _may_lead(page: Page, share: Share) -> bool:
    """The last tab to move leads, but one that is only read never takes over from the projector."""
    leader = share.leader
    if leader is None or not leader.client.has_socket_connection:
        return True
    return (page.presenting, page.replaying) >= (leader.presenting, leader.replaying)


def _move(share: Share, place: Place) -> None:
    if place.is_left != share.show.place.is_left:
        changes.tell(None)
    share.show.move(place)
