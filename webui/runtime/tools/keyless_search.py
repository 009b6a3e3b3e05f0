"""Web search with no key, through the optional `ddgs` package. Import it at first use."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ddgs.base import BaseSearchEngine
from ddgs.ddgs import DDGS
from ddgs.exceptions import DDGSException

from webui.base.errors import ToolError

_ENCYCLOPEDIAS = ("wikipedia", "grokipedia")
"""That these have no article on a query does not show that the web has nothing."""
_REMEDY = "Try later, or set SERPAPI_API_KEY."


class _Search(DDGS):
    """Keeps each engine's HTTP status, since ddgs takes a refusal for a page with no results."""

    def __init__(self, timeout: int) -> None:
        super().__init__(timeout=timeout, verify=os.environ.get("SSL_CERT_FILE") or True)
        self.statuses: dict[str, int] = {}

    def _get_engines(self, category: str, backend: str) -> list[BaseSearchEngine[Any]]:
        engines = super()._get_engines(category, backend)
        for engine in engines:
            http: Any = engine.http_client
            http.request = partial(self._request, engine.name, http.request)
        return engines

    def _request(self, engine: str, send: Callable[..., Any], /, *args: Any, **more: Any) -> Any:
        response = send(*args, **more)
        self.statuses[engine] = response.status_code
        return response


def search_ddgs(query: str, limit: int, timeout: int) -> list[tuple[str, str, str]]:
    """Each result's title, source and text. Raises `ToolError`."""
    search = _Search(timeout)
    try:
        hits = search.text(query, max_results=limit)
    except DDGSException as error:
        if str(error) != "No results found.":
            raise ToolError(f"Web search failed: {error}.", remedy=_REMEDY) from error
        web = {name: code for name, code in search.statuses.items() if name not in _ENCYCLOPEDIAS}
        if 200 not in web.values():
            refusals = ", ".join(f"{name} {code}" for name, code in sorted(web.items()))
            message = f"Web search failed: every search engine refused ({refusals})."
            raise ToolError(message, remedy=_REMEDY) from error
        hits = []
    return [(hit["title"], hit["href"], hit["body"]) for hit in hits]
