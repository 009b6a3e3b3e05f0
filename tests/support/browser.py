"""A browser tab, with the few moves that every test of the page makes."""

import os
import time
import uuid
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.expecting import expect

_OWN_SCHEMES = ("data", "blob", "about", "file")
_LAST_TURN = "[...document.querySelectorAll('[data-testid=turn]')].at(-1)"


class Tab:
    def __init__(self, page):
        self.page = page
        self.user = f"user-{uuid.uuid4().hex[:8]}"
        self.faults = []
        """Console errors, and requests that tried to leave this machine."""
        page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error}"))
        page.on("console", self._note_message)
        page.on("requestfailed", self._note_request)  # No other host resolves, so each fails.

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def get(self, test_id):
        return self.page.get_by_test_id(test_id)

    async def open(self, server, **query):
        await self.page.goto(f"{server.url}/?{urlencode({'userId': self.user, **query})}")
        await self.connected()

    async def open_file(self, path):
        await self.page.context.set_offline(True)
        await self.page.goto(path.as_uri())

    async def session_menu(self, item):
        await self.page.locator(".session.active").get_by_test_id("session-menu").click()
        await self.page.locator(".q-menu").get_by_test_id(item).click()

    async def download(self, item, folder):
        """Saves what an item of the open session's menu gives."""
        async with self.page.expect_download() as started:
            await self.session_menu(item)
        download = await started.value
        await download.save_as(folder / download.suggested_filename)
        return folder / download.suggested_filename

    async def reload(self):
        await self.page.reload()
        await self.connected()

    async def connected(self):
        """Until the page has run the last of its opening calls, `limitPastes`."""
        await self._until("window.did_handshake && socket.listenersAnyOutgoing().length")

    async def send(self, text, *, wait=True):
        """Types and sends. With `wait`, returns when the turn has ended."""
        sent = time.time()
        await self.get("composer").fill(text)
        await self.get("composer").press("Enter")
        if wait:
            await self.turn_ended(after=sent)
            await expect(self.get("composer")).to_have_value("")

    async def turn_ended(self, after=0):
        """Waits for the end of a turn that began after that time.

        Sequence numbers would not do, since the timeline may still show the session before.
        """
        await self._until(
            f"""{_LAST_TURN}?.dataset.began > {after} && {_LAST_TURN}.dataset.outcome !== 'running'
            && !document.querySelector('[data-testid=stop]')"""
        )

    @asynccontextmanager
    async def pressing(self, test_id):
        """A click, with the button held down for as long as the block takes."""
        await self.get(test_id).hover()
        await self.page.mouse.down()
        yield
        await self.page.mouse.up()

    async def show_panel(self, name):
        await self._no_menu()
        if not await self.get(f"tab-{name}").is_visible():
            await self.get("tab-more").click()
        await self.get(f"tab-{name}").click()
        await expect(self.get(f"panel-{name}")).to_be_visible()
        await self._no_menu()

    async def shot(self, name):
        if folder := os.environ.get("TURNSCOPE_SHOTS"):
            await self.page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")

    async def _no_menu(self):
        """One that is closing covers what is under it, and gives the focus back to its button."""
        await self._until("!document.querySelector('[id^=q-portal--menu]')")

    async def _until(self, condition):
        """On a timer: by default Playwright looks at each frame, and so has them all drawn."""
        await self.page.wait_for_function(condition, polling=10)

    def _note_message(self, message):
        if message.type == "error":
            self.faults.append(f"console: {message.text} ({message.location.get('url')})")

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme not in _OWN_SCHEMES and address.hostname != "127.0.0.1":
            self.faults.append(f"request to {request.url}")
