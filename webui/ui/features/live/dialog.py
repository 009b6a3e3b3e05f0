"""Where the teacher starts a live link, shows it to the room, and ends it."""

from functools import partial
from urllib.parse import urlsplit

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.base.network import is_local
from webui.server.links import Links, network_addresses
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .leading import places_of
from .place import Place
from .shares import Share, SharedLesson, Subject, shares, start_sharing

_THIS_COMPUTER = "127.0.0.1"


async def open_dialog(page: Page, subject: Subject | None) -> None:
    """With no subject, starting the link creates a session, so that a class can join beforehand."""
    links: Links = page.client.request.state.links
    page_url: str = await page.client.run_javascript("document.baseURI", timeout=30)
    shown: object = ...

    async def start(address: str) -> None:
        nonlocal subject
        subject = subject or await page.require_session()
        if place := (await places_of(page)).get(subject):
            await start_sharing(page, subject, place, address)
        elif isinstance(subject, SharedLesson):
            raise TurnscopeError(t("live.lesson_closed"))
        else:
            await start_sharing(page, subject, Place(subject), address)

    def show() -> None:
        nonlocal shown
        if (share := shares.get(subject) if subject else None) is shown:
            return
        shown = share
        with body.clear():
            if share:
                _link(page, share)
                return
            ui.label(t("live.about_lesson" if isinstance(subject, SharedLesson) else "live.about"))
            place = _place_picker(links, page_url)
            with kit.dialog_buttons():
                kit.button(t("live.start"), lambda: start(place.value), "primary", "live-start")

    with kit.dialog(t("live.title")):
        body = kit.column()
        page.watch(show, "live")


def _place_picker(links: Links, page_url: str) -> ui.select:
    places = {}
    if links.is_shared and (urlsplit(page_url).path != "/" or not is_local(page_url)):
        places[page_url] = t("live.place.page", address=page_url)
    places |= {address: f"{address} · {name}" for address, name in network_addresses().items()}
    places[_THIS_COMPUTER] = t("live.place.here")
    picker = kit.select(t("live.place.label"), places, next(iter(places)), testid="live-place")
    ui.label(t("live.place.hint" if len(places) > 1 else "live.place.none")).classes("muted small")
    return picker


def _link(page: Page, share: Share) -> None:
    import segno  # A launch need not wait for it.

    url = share.link.url
    code = segno.make_qr(url).svg_inline(omitsize=True, light="#fff", border=3)
    kit.testid(kit.html(code), "live-code").classes("live-code")
    kit.testid(ui.label(url), "live-link").classes("mono live-link")
    ui.label(t("live.only_here" if is_local(url) else "live.trouble")).classes("muted small")
    with kit.dialog_buttons().classes("wrap"):
        viewers = kit.testid(ui.label(), "live-viewers").classes("grow")
        page.watch(lambda: viewers.set_text(t("live.viewers", count=share.show.viewers)), "live")
        copy = kit.button(t("live.copy"), partial(page.call, "turnscope.copy", url))
        copy.on_click(lambda: kit.toast(t("common.copied")))
        kit.button(t("live.stop"), share.revoked.set, "danger", "live-stop")
