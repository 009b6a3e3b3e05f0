"""Serves the page."""

import asyncio
import importlib
import logging
import os
from contextlib import suppress
from copy import copy
from functools import cache
from hashlib import sha256

from fastapi import APIRouter, FastAPI, Request, Response
from nicegui import core, run, ui

from webui.base.errors import TurnscopeError
from webui.base.limits import MAX_MESSAGE_CHARS, MAX_SOCKET_BYTES
from webui.base.paths import STATIC_DIR
from webui.hosting.project import Project
from webui.server.host import Host
from webui.server.prefix import prefix_of
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.assets import script, stylesheet
from webui.ui.render.formats import number
from webui.ui.render.i18n import Language, language_of, t
from webui.ui.render.markdown import markdown
from webui.ui.render.templates import compile_templates
from webui.ui.shell.layout import build_page

from . import extend
from .features import load_features

_FIRST_EXAMPLE = "researcher"
_RECONNECT_SECONDS = 10
"""How long a tab's state outlives its connection. After that, it reloads, and loses nothing."""
_THEMES = {"light": False, "dark": True}


def mount(app: FastAPI, host: Host) -> None:
    """Call it last: it takes every path that `app` has no route for."""
    load_features()
    router = APIRouter(include_in_schema=False)
    for add_routes in (_asset_routes, *extend.ROUTES):
        add_routes(router, host)
    app.include_router(router)

    @ui.page("/", response_timeout=60)
    async def workbench(request: Request) -> None:
        await _serve(request, host)

    # An error that is raised on purpose is shown in the page, and needs no traceback.
    logging.getLogger("nicegui").addFilter(
        lambda record: not isinstance(record.msg, TurnscopeError)
    )
    if os.name == "posix":
        # NiceGUI's process pool is never used. Its default method starts a helper process of 12 MB.
        run.process_pool_start_method = "fork"
    # Past its default of 1 MB, the socket drops the message and the connection with it.
    core.sio.eio.max_http_buffer_size = MAX_SOCKET_BYTES
    ui.run_with(
        app,
        title="Turnscope",
        favicon=(STATIC_DIR / "icon.svg").read_text(encoding="utf-8").strip(),
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=_RECONNECT_SECONDS,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )


async def _serve(request: Request, host: Host) -> None:
    query, cookies = request.query_params, request.cookies
    asked_for = cookies.get("turnscope_language") or request.headers.get("accept-language", "")
    _speak(language_of(asked_for))
    theme = ui.dark_mode(_THEMES.get(cookies.get("turnscope_theme", "")))
    ui.on("theme", lambda event: theme.set_value(event.args))
    # Every address that we give the browser is relative to this one.
    ui.add_head_html(f'<base href="{prefix_of(request.scope)}/">{_head()}')
    ui.on_exception(kit.show_error)
    page = Page(host, _first_project(host, query.get("app")), query.get("userId") or "user", query)
    for read in extend.FIRST_READS:
        await read(page)
    # No later `await`: this starts tasks that wait for the socket, and NiceGUI then sends the page.
    await page.follow_address(query)
    ui.on("address", lambda event: page.follow_address(event.args))
    build_page(page)
    too_long = t("composer.paste_too_long", limit=number(MAX_MESSAGE_CHARS))
    page.call("turnscope.limitPastes", MAX_MESSAGE_CHARS, too_long)
    page.spawn("warm", _warm_up(page))


def _speak(language: Language) -> None:
    client = ui.context.client
    client.storage["language"] = language
    # NiceGUI takes its own words, such as "Connection lost", from a page that all tabs share.
    client.page = copy(client.page)
    client.page.language = "zh-CN" if language == "zh" else "en-US"


def _first_project(host: Host, named: str | None) -> Project:
    if named:
        with suppress(TurnscopeError):  # Following the address reports it.
            return host.project(named)
    return host.project(_FIRST_EXAMPLE) if host.bundled else next(iter(host.projects.values()))


async def _warm_up(page: Page) -> None:
    """Loads what the first reply needs while the user is still typing."""
    await page.client.connected()
    await asyncio.to_thread(_load_for_first_reply)


@cache
def _load_for_first_reply() -> None:
    importlib.import_module("webui.runtime.models.transport")
    compile_templates("chat/", "timeline/", "observations/", "shell/")
    markdown("")


@cache
def _head() -> str:
    version = sha256(f"{stylesheet()}{script()}".encode()).hexdigest()[:12]
    return (
        f'<link rel="stylesheet" href="ui/page.css?{version}">'
        f'<script defer src="ui/page.js?{version}"></script>'
        # A browser would otherwise look up the host of every link in a model's reply.
        '<meta http-equiv="x-dns-prefetch-control" content="off">'
    )


def _asset_routes(router: APIRouter, _: Host) -> None:
    for_ever = {"cache-control": "max-age=31536000, immutable"}

    @router.get("/ui/page.css")
    async def css() -> Response:
        return Response(stylesheet(), media_type="text/css", headers=for_ever)

    @router.get("/ui/page.js")
    async def js() -> Response:
        return Response(script(), media_type="text/javascript", headers=for_ever)
