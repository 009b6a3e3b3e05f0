"""Where the user writes. Messages travel over HTTP, which has room for their files."""

import asyncio
from mimetypes import guess_type
from weakref import WeakValueDictionary

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from nicegui import app as nicegui_app
from nicegui import ui
from starlette.datastructures import UploadFile

from webui.base.decoding import decode
from webui.base.errors import LimitExceededError, SettingsError, TurnscopeError
from webui.base.limits import MAX_MESSAGE_CHARS, MAX_UPLOAD_BYTES
from webui.base.paths import STATIC_DIR
from webui.log import Event
from webui.log.content import Blob, Content, Part
from webui.server.host import Host
from webui.ui import extend
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.core.scene import IMAGE_TYPES, Scene
from webui.ui.render.formats import number
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of

from .encoding import confirmed_text

_MAX_FILES = 20
_QUICK_SUMMARY_SECONDS = 0.5
"""Every turn lingers for a moment after its answer. That is not worth a word."""

_pages: WeakValueDictionary[str, Page] = WeakValueDictionary()


class Composer(ui.element, component=STATIC_DIR / "js" / "composer.js"):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._summarising = False
        self._page = _pages[page.client.id] = page
        words = {
            "attach": t("composer.attach"),
            "remove": t("composer.remove"),
            "send": t("composer.send"),
            "stop": t("common.stop"),
            "busy": t("composer.busy"),
            "unreachable": t("composer.unreachable"),
            "summarising": t("composer.summarising"),
            "waiting": t("composer.waits_for_summary"),
            "notKept": t("composer.files_not_kept"),
            "notTakenBack": t("composer.files_not_taken_back"),
            "tooLarge": t("composer.too_large", megabytes=MAX_UPLOAD_BYTES // 2**20),
            "tooMany": t("composer.too_many", limit=_MAX_FILES),
        }
        self.props.update(
            address=f"ui/message/{page.client.id}",
            words=words,
            limits={"bytes": MAX_UPLOAD_BYTES, "files": _MAX_FILES},
        )
        self.on("stop", self._stop)
        self.on("writing", self._load_history)
        with self:
            extend.fill("composer", page)
            page.watch(self._name_the_app, "app")
            page.watch(lambda: self.run_method("forgetRefusal"), "reloaded")
            page.watch(lambda: self.run_method("setRunning", page.running), "running")
            page.watch(lambda: page.spawn("summary", self._show_summary()), "running")
            # The button that started the turn, such as Approve, is about to go, with the focus.
            page.watch(lambda: self.run_method("focus"), "sent")

    def _name_the_app(self) -> None:
        placeholder = t("composer.placeholder", app=self._page.app)
        if self.props.get("placeholder") != placeholder:
            self.props["placeholder"] = placeholder

    async def _show_summary(self) -> None:
        """A summary is made after the turn has ended, and the next message waits for it."""
        self._set_summarising(False)
        turn = self._page.session.turn if self._page.session else None
        if turn and turn.ended and self._page.project.can("summarise"):
            await asyncio.sleep(_QUICK_SUMMARY_SECONDS)
            self._set_summarising(not turn.done)
            await turn.wait()
            self._set_summarising(False)

    def _set_summarising(self, summarising: bool) -> None:
        if summarising != self._summarising:
            self._summarising = summarising
            self.run_method("setSummarising", summarising)

    async def _load_history(self) -> None:
        """The store keeps what it has parsed, so the turn need not wait for a long log."""
        if session := self._page.session:
            await session.project.store.load(session.store_key)

    def _stop(self) -> None:
        session = self._page.session
        if session and session.turn:
            session.stop()
        elif self._page.running:
            kit.toast(t("composer.runs_elsewhere"))


def take_back(page: Page, message: Event) -> None:
    """Puts a sent message in the composer again, with its attachments."""
    scene, parts = Scene.of(page), message.content.parts if message.content else []
    attachments = [
        {
            "address": scene.address(message, index),
            "name": blob.display_name or blob.mime_type,
            "type": blob.mime_type,
        }
        for index, part in enumerate(parts)
        if (blob := part.inline_data)
    ]
    page.call("turnscope.takeBack", message.text, attachments)


@extend.routes
def _routes(router: APIRouter, _: Host) -> None:
    @router.post("/ui/message/{tab}")
    async def receive_message(tab: str, request: Request) -> Response:
        page = _pages.get(tab)
        if page is None or page.client.is_deleted:
            return Response(status_code=410)
        with page.client:
            try:
                message = await _read_message(request)
                sent = message is not None and await commands.send(page, message)
                return JSONResponse({"sent": sent})
            except TurnscopeError as error:
                return JSONResponse({"sent": False, "problem": str(problem_of(error))})
            except Exception as error:
                nicegui_app.handle_exception(error)  # Shown and logged, as from any other control.
                return JSONResponse({"sent": False})


async def _read_message(request: Request) -> Content | None:
    """Returns None if the user cancels when asked about a file's encoding."""
    parts: list[Part] = []
    async with request.form(max_files=_MAX_FILES + 1) as form:
        for name, upload in form.multi_items():
            if isinstance(upload, UploadFile):
                part = await (_read_text(upload) if name == "text" else _read_file(upload))
                if part is None:
                    return None
                parts.append(part)
    return Content(role="user", parts=parts)


async def _read_text(upload: UploadFile) -> Part:
    longest_character = 4
    text = (await upload.read(longest_character * (MAX_MESSAGE_CHARS + 1))).decode(errors="replace")
    if len(text) > MAX_MESSAGE_CHARS:
        raise LimitExceededError(t("composer.too_long", limit=number(MAX_MESSAGE_CHARS)))
    return Part(text=text)


async def _read_file(upload: UploadFile) -> Part | None:
    data = await upload.read(MAX_UPLOAD_BYTES + 1)
    if len(data) > MAX_UPLOAD_BYTES:
        too_large = t("composer.too_large", megabytes=MAX_UPLOAD_BYTES // 2**20)
        raise LimitExceededError(f"{upload.filename}: {too_large}")
    # Browsers guess from the name, and call a .log or .csv file all sorts of things.
    kind, name = upload.content_type or "", upload.filename or ""
    if kind in (*IMAGE_TYPES, "application/pdf"):
        return Part(inline_data=Blob(data=data, mime_type=kind, display_name=name))
    try:
        decoded = await asyncio.to_thread(decode, name, data)
    except SettingsError as error:
        by_name = guess_type(name)[0] or kind
        if by_name.startswith("text/"):
            raise
        words = "picture_format" if by_name.startswith("image/") else "file_format"
        raise TurnscopeError(t(f"composer.{words}", name=name)) from error
    if not decoded.is_unicode:
        if (text := await confirmed_text(name, data, decoded)) is None:
            return None
        data = text.encode()  # The user's choice is kept by storing the file as UTF-8.
    return Part(inline_data=Blob(data=data, mime_type="text/plain", display_name=name))
