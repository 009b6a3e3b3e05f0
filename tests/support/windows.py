"""Lends browser windows to one test after another.

A new window costs Chromium more than most tests do, and it must compile the page's scripts anew.
"""

import os
from collections import defaultdict
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from playwright.async_api import Error

_FORGET_ON_LEAVING = """addEventListener("pagehide", () => {
    localStorage.clear();
    sessionStorage.clear();
})"""
_UNPAINTED = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("html { opacity: 0 }");
    document.adoptedStyleSheets = [sheet];
}"""
"""The page is laid out and clicked as ever. Only a screenshot would look at its pixels."""
_LASTING = (
    "add_init_script",
    "expose_binding",
    "expose_function",
    "route",
    "route_web_socket",
    "set_extra_http_headers",
)
"""Methods of a page and its context whose effect would reach the next test."""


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
        await window.page.emulate_media(
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
            media="null",
            forced_colors="null",
        )
        await window.page.set_viewport_size({"width": size[0], "height": size[1]})
        yield window.page
        if await window.clean():
            idle.append(window)
        else:
            await window.page.context.close()

    async def _open(self, locale):
        context = await self._browser.new_context(
            locale=locale,
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(self._patience)
        if not os.environ.get("TURNSCOPE_SHOTS"):
            await context.add_init_script(_UNPAINTED)
        return _Window(await context.new_page())


class _Window:
    def __init__(self, page):
        self.page = page
        self._origins = set()
        self._listeners = []
        self._changes = []
        """What undoes each lasting change; None if nothing does."""
        page.on("framenavigated", lambda frame: self._visit(frame.url))
        self._note_listeners()
        for owner in (page, page.context):
            for name in _LASTING:
                setattr(owner, name, self._noting(getattr(owner, name)))

    async def clean(self):
        """Whether it is as new. Storage is cleared from within, so only for the open origin."""
        is_alone = self.page.context.pages == [self.page]
        if not is_alone or self._origins - {urlsplit(self.page.url)[:2]} or None in self._changes:
            return False
        try:
            await self._undo()
        except Error:  # The page was in the middle of a navigation.
            return False
        return True

    async def _undo(self):
        while self._changes:
            await self._changes.pop().close()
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

    def _noting(self, method):
        async def change(*args, **options):
            self._changes.append(await method(*args, **options))
            return self._changes[-1]

        return change
