"""Google's results, through SerpApi. Import it at first use: the HTTP client loads slowly."""

import json
from collections.abc import Iterator
from typing import Any

import httpx2

from webui.base.errors import ToolError
from webui.base.network import is_local

_BOXES = ("answer_box", "answer_box_list", "sports_results", "knowledge_graph")
"""What Google shows above its links. There are dozens of kinds, each with fields of its own."""
_PROSE = ("answer", "result", "snippet", "description")
_DECORATION = (
    *("link", "links", "thumbnail", "thumbnails", "image", "images", "icon", "favicon"),
    *("highlighted_words", "kgmid", "stick", "token", "about_this_result"),
)
"""The endings of the names of fields that tell a model nothing."""
_LONGEST_FIELD = 1_000
"""Characters: room for a week's forecast, but not for every hour of it."""


class _AddressWithKey(httpx2.URL):
    """httpx logs each address, and SerpApi takes its key nowhere else."""

    def __str__(self) -> str:
        return super().__str__().partition("?")[0]


def search_serpapi(url: str, key: str, query: str, timeout: float) -> list[tuple[str, str, str]]:
    """Each result's title, source and text. Raises `ToolError`, whose words may hold the key."""
    try:
        with httpx2.Client(trust_env=not is_local(url), timeout=timeout) as http:
            request = http.build_request("GET", url, params={"q": query, "api_key": key})
            request.url = _AddressWithKey(request.url)
            response = http.send(request)
        page = response.json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
        raise ToolError(f"SerpApi gave no usable reply: {error}") from None
    # A search that finds nothing has an `error` too, but its status is Success.
    succeeded = page.get("search_metadata", {}).get("status") == "Success"
    if response.status_code != 200 or ("error" in page and not succeeded):
        raise ToolError(
            f"SerpApi answered {response.status_code}: {page.get('error', 'no reason given.')}",
            remedy="Check SERPAPI_API_KEY." if response.status_code in (401, 403) else None,
        )
    cards = [(box, [*_prose(box), *_facts(box)]) for box in _boxes(page)]
    cards += [(link, _prose(link)) for link in page.get("organic_results", [])]
    return [
        (card.get("title", "Answer"), card.get("link", "Google"), "\n".join(lines))
        for card, lines in cards
        if lines or "title" in card or "link" in card
    ]


def _boxes(page: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for found in filter(None, map(page.get, _BOXES)):
        yield from found if isinstance(found, list) else [found]


def _prose(card: dict[str, Any]) -> list[str]:
    return [_as_text(card[name]) for name in _PROSE if card.get(name) not in (None, "")]


def _facts(box: dict[str, Any]) -> list[str]:
    shown = (*_PROSE, "title", "type")
    fields = _undecorated(box).items()
    return [f"{name}: {_as_text(value)}" for name, value in fields if name not in shown]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    text = json.dumps(_undecorated(value), ensure_ascii=False)
    return text if len(text) <= _LONGEST_FIELD else f"{text[:_LONGEST_FIELD]}… (shortened)"


def _undecorated(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _undecorated(v) for k, v in value.items() if not k.endswith(_DECORATION)}
    return [_undecorated(each) for each in value] if isinstance(value, list) else value
