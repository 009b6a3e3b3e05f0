"""All that a live link serves. No route takes the name of an app, a user or a session."""

from functools import cache

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from webui.log import Event
from webui.ui.core.scene import IMAGE_TYPES
from webui.ui.render.i18n import Language, language_of, speaking, t
from webui.ui.shell.export import standalone_page

from .screen import shared_panels
from .show import Show

MOST_VIEWERS = 200
"""Each holds a file descriptor, of which macOS gives a process 256."""

_NOT_KEPT = {"cache-control": "no-store"}
_NOT_FOUND = PlainTextResponse("Not Found", 404)


def viewer_app(show: Show, title: str) -> ASGIApp:
    app = show.place.take.app if show.place.take else show.place.session.project.name

    @cache
    def html(language: Language) -> str:
        with speaking(language):
            return standalone_page(
                "live/page.html",
                scripts="live",
                title=show.censor.text(title) or t("live.chip"),
                app=app,
                panels=shared_panels(),
            )

    async def page(request: Request) -> Response:
        return HTMLResponse(html(_language(request)), headers=_NOT_KEPT)

    async def events(request: Request) -> Response:
        if show.viewers >= MOST_VIEWERS:
            return PlainTextResponse(f"This link is full, with {MOST_VIEWERS} viewers.", 503)
        stream = show.view(_language(request))
        return StreamingResponse(stream, media_type="text/event-stream", headers=_NOT_KEPT)

    async def row(request: Request) -> Response:
        screen = show.screens.get(_language(request))
        window = screen and screen.windows.get(request.path_params["list"])
        found = window and window.rows.get(request.path_params["index"])
        return PlainTextResponse(found.html, headers=_NOT_KEPT) if found else _NOT_FOUND

    async def picture(request: Request) -> Response:
        entry, index = show.mirror.view.entry(request.path_params["seq"]), request.path_params["i"]
        is_shown = isinstance(entry, Event) and not entry.turnscope.hidden
        parts = entry.content.parts if isinstance(entry, Event) and entry.content else []
        blob = parts[index].inline_data if is_shown and index < len(parts) else None
        if blob is None or blob.mime_type not in IMAGE_TYPES:
            return _NOT_FOUND
        return Response(blob.data, media_type=blob.mime_type, headers=_NOT_KEPT)

    return Router(
        [
            Route("/", page),
            Route("/open", Response(status_code=204, headers=_NOT_KEPT)),
            Route("/events", events),
            Route("/row/{list}/{index:int}", row),
            Route("/picture/{seq:int}/{i:int}", picture),
        ],
        redirect_slashes=False,
    )


def _language(request: Request) -> Language:
    asked = request.query_params.get("language") or request.headers.get("accept-language", "")
    return language_of(asked)
