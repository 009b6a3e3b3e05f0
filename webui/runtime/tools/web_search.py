"""Web search through SerpApi, or with no key through the optional `ddgs` package."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Literal

from webui.base.errors import ToolError
from webui.log import TOOL_ERROR

SERPAPI_URL = "https://serpapi.com/search.json"
MAX_RESULTS = 5
TIMEOUT = 30


def search_backend() -> Literal["serpapi", "ddgs"] | None:
    """The back end that `search` would use now."""
    if _serpapi_key():
        return "serpapi"
    return "ddgs" if find_spec("ddgs") else None


def search(query: str) -> str:
    """Searches the web, and returns the best results with their addresses."""
    try:
        return numbered(_results(query))
    except ToolError as error:
        key = _serpapi_key()
        return f"{TOOL_ERROR} {str(error).replace(key, '***') if key else error}"


def numbered(results: Iterable[tuple[str, str, str]]) -> str:
    """Each (title, source, text) as a numbered paragraph. With none, an empty Observation."""
    return "\n\n".join(
        f"[{number}] {title} ({source})\n{text}".strip()
        for number, (title, source, text) in enumerate(results, 1)
    )


def _serpapi_key() -> str:
    return os.environ.get("SERPAPI_API_KEY", "").strip()


def _results(query: str) -> list[tuple[str, str, str]]:
    match search_backend():
        case "serpapi":
            from .serpapi import search_serpapi

            return search_serpapi(SERPAPI_URL, _serpapi_key(), query, TIMEOUT)[:MAX_RESULTS]
        case "ddgs":
            from .keyless_search import search_ddgs

            return search_ddgs(query, MAX_RESULTS, TIMEOUT)
    raise ToolError(
        "Web search is not set up.",
        remedy="Set SERPAPI_API_KEY in .env, "
        "or add the keyless back end to Turnscope's environment: pip install ddgs",
    )
