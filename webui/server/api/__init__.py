"""The HTTP API of `adk api_server`. A server describes its routes at `/docs`."""

from functools import cached_property
from importlib import metadata

from fastapi import APIRouter, FastAPI
from starlette.types import Receive, Scope, Send

from ..host import Host
from ..prefix import prefix_of
from . import about, artifacts, runs, sessions
from .route import ApiRoute

__all__ = ["create_router"]

_PATHS = (
    *("/health", "/version", "/list-apps", "/docs", "/docs/{name}", "/openapi.json"),
    *("/apps/{rest:path}", "/run", "/run_sse"),
)


def create_router(host: Host) -> APIRouter:
    router, api = APIRouter(), _Api(host)
    for path in _PATHS:
        router.add_route(path, api, methods=["GET", "POST", "PATCH", "DELETE"])  # type: ignore[arg-type]
    return router


class _Api:
    """Builds the routes at their first use, which spares every launch a sixth of a second."""

    def __init__(self, host: Host) -> None:
        self._host = host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # FastAPI then puts the prefix in its redirects, and in the description of the API.
        prefix = prefix_of(scope)
        under_prefix = {**scope, "root_path": prefix, "path": prefix + scope["path"]}
        await self._application(under_prefix, receive, send)

    @cached_property
    def _application(self) -> FastAPI:
        # FastAPI's own documentation pages load from a CDN; `about` has one that does not.
        version = metadata.version("turnscope")
        application = FastAPI(title="Turnscope", version=version, docs_url=None, redoc_url=None)
        application.router.route_class = ApiRoute
        for module in (about, sessions, artifacts, runs):
            module.add_routes(application.router, self._host)
        return application
