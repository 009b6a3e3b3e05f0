"""Lends browser windows to one test after another.

A new window costs Chromium more than most tests do, and it must compile the page's scripts anew.
"""

from collections import defaultdict
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

_FORGET_ON_LEAVING = """addEventListener("pagehide", () => {
    localStorage.clear();
    sessionStorage.clear();
})"""
_LASTING = ("add_init_script", "expose_binding", "expose_function", "route", "route_web_socket")
"""Methods of a page or its context whose effect would reach the next test."""


class Windows:
    def __init__(self, browser, patience):
        self._browser = browser
        self._patience = patience
        self._idle = defaultdict(list)

    @asynccontextmanager
    async def lend(self, locale, dark, size):
        """Gives a blank Playwright page."""
        idle = self._idle[locale]
        window = idle.pop() if idle else await self._open(locale)
        await window.page.emulate_media(color_scheme="dark" if dark else "light")
        await window.page.set_viewport_size({"width": size[0], "height": size[1]})
        yield window.page
        if window.can_be_cleaned:
            await window.clean()
            idle.append(window)
        else:
            await window.page.context.close()

    async def _open(self, locale):
        context = await self._browser.new_context(
            locale=locale,
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(self._patience)
        return _Window(await context.new_page())


class _Window:
    def __init__(self, page):
        self.page = page
        self._origins = set()
        self._listeners = []
        self._altered = False
        page.on("framenavigated", lambda frame: self._visit(frame.url))
        self._note_listeners()
        for owner in (page, page.context):
            for name in _LASTING:
                setattr(owner, name, self._altering(getattr(owner, name)))

    @property
    def can_be_cleaned(self):
        """Storage is cleared from within, so only that of the origin that is still open."""
        here = {urlsplit(self.page.url)[:2]}
        return (
            self.page.context.pages == [self.page] and self._origins <= here and not self._altered
        )

    async def clean(self):
        while self._listeners:
            self.page.remove_listener(*self._listeners.pop())
        if self._origins:
            await self.page.evaluate(_FORGET_ON_LEAVING)
        await self.page.goto("about:blank")
        await self.page.mouse.move(0, 0)
        await self.page.context.clear_cookies()
        await self.page.context.set_offline(False)
        self._origins.clear()

    def _visit(self, url):
        if url != "about:blank":
            self._origins.add(urlsplit(url)[:2])

    def _note_listeners(self):
        add = self.page.on

        def on(event, listener):
            self._listeners.append((event, listener))
            add(event, listener)

        self.page.on = on

    def _altering(self, method):
        def altering(*args, **options):
            self._altered = True
            return method(*args, **options)

        return altering
