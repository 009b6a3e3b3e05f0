"""Web search through SerpApi, or with no key through the optional `ddgs` package."""

import json
import os
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any, Literal
from urllib.parse import urlencode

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
    match search_backend():
        case "serpapi":
            return _search_serpapi(query)
        case "ddgs":
            return _search_ddgs(query)
    return (
        f"{TOOL_ERROR} Web search is not set up. Set SERPAPI_API_KEY in .env, "
        "or add the keyless back end to Turnscope's environment: pip install ddgs"
    )


def numbered(results: Iterable[tuple[str, str, str]]) -> str:
    """Each (title, source, text) as a numbered paragraph. With none, an empty Observation."""
    return "\n\n".join(
        f"[{number}] {title} ({source})\n{text}".strip()
        for number, (title, source, text) in enumerate(results, 1)
    )


def _serpapi_key() -> str:
    return os.environ.get("SERPAPI_API_KEY", "").strip()


def _search_serpapi(query: str) -> str:
    key = _serpapi_key()
    try:
        status, page = _get_json(f"{SERPAPI_URL}?{urlencode({'q': query, 'api_key': key})}")
    except (OSError, ValueError) as error:
        return f"{TOOL_ERROR} SerpApi gave no usable reply: {error}".replace(key, "***")
    # A search that finds nothing has an `error` too, but its status is Success.
    succeeded = page.get("search_metadata", {}).get("status") == "Success"
    if status != 200 or ("error" in page and not succeeded):
        remedy = " Check SERPAPI_API_KEY." if status in (401, 403) else ""
        problem = f"SerpApi answered {status}: {page.get('error', 'no reason given.')}{remedy}"
        return f"{TOOL_ERROR} {problem}".replace(key, "***")
    cards = [page.get("answer_box"), page.get("knowledge_graph"), *page.get("organic_results", [])]
    results = [
        (card.get("title", "Answer"), card.get("link", "Google"), _card_text(card))
        for card in cards
        if isinstance(card, dict) and (_card_text(card) or "link" in card)
    ]
    return numbered(results[:MAX_RESULTS])


def _card_text(card: dict[str, Any]) -> str:
    keys = ("answer", "result", "snippet", "description")
    return "\n".join(str(card[key]) for key in keys if card.get(key))


def _get_json(url: str) -> tuple[int, dict[str, Any]]:
    # Not httpx, which logs each address, and this one holds the key.
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        response = urlopen(url, timeout=TIMEOUT)
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)


def _search_ddgs(query: str) -> str:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        hits = DDGS(timeout=TIMEOUT).text(query, max_results=MAX_RESULTS)
    except DDGSException as error:
        if str(error) != "No results found.":
            return f"{TOOL_ERROR} Web search failed: {error}. Try later, or set SERPAPI_API_KEY."
        hits = []
    return numbered((hit["title"], hit["href"], hit["body"]) for hit in hits)
