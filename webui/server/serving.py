"""Runs the web application behind the guard, until Ctrl-C."""

import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from webui.base.limits import MAX_SOCKET_BYTES

from .api import create_router
from .collector import Collector
from .guard import RequestGuard
from .host import Host
from .links import Links
from .listening import BoundSocket
from .prefix import UnderPrefix

_SHUTDOWN_SECONDS = 2


def create_application(host: Host) -> FastAPI:
    # FastAPI's own documentation pages load from a CDN; the router has one that does not.
    application = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    application.include_router(create_router(host))
    application.state.collector = Collector(host)
    application.include_router(application.state.collector.router)
    return application


def serve(
    application: FastAPI, host: Host, bound: BoundSocket, on_ready: Callable[[], None]
) -> None:
    links = Links(bound.socket.getsockname()[1], is_shared=not bound.access.admits_own_account)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            self.lifespan.state["links"] = links
            on_ready()
            await application.state.collector.resume()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Links and turns first: their streams are among the connections that uvicorn waits for.
            links.closing.set()
            await host.stop_turns()
            await super().shutdown(sockets)
            await application.state.collector.close()
            await host.close()

    guard = RequestGuard(application, links.router, bound.access)
    config = uvicorn.Config(
        UnderPrefix(guard, bound.prefix),
        log_level="warning",
        ws_max_size=MAX_SOCKET_BYTES,
        ws_per_message_deflate=False,  # Compressing a large result would stall the loop.
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with suppress(KeyboardInterrupt):
        Server(config).run([bound.socket])
