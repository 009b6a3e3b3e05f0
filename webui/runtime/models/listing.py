"""The models that an endpoint offers. Its own list is the only one that stays current."""

import difflib
from dataclasses import replace

from webui.dialects.failures import CallFailure
from webui.dialects.json_values import objects

from .providers import ANTHROPIC
from .settings import Endpoint
from .transport import request_json

_SECONDS = 15
_NAMES_SHOWN = 8
_ANTHROPIC_VERSION = {"anthropic-version": "2023-06-01"}


async def list_models(endpoint: Endpoint) -> list[str]:
    """Raises `ModelError`."""
    try:
        listing = await _fetch(endpoint)
    except CallFailure as failure:
        raise endpoint.explain(failure) from None
    entries = objects(listing.get("data") if isinstance(listing, dict) else listing)
    names = (each.get("id") for each in entries)
    return sorted(name.removeprefix("models/") for name in names if isinstance(name, str))


def nearest_names(model: str, names: list[str]) -> list[str]:
    """Gemini still lists a model that it has retired, so the name itself is left out."""
    others = [name for name in names if name != model]
    return difflib.get_close_matches(model, others, _NAMES_SHOWN, cutoff=0)


async def _fetch(endpoint: Endpoint) -> object:
    url = f"{endpoint.base_url}/models"
    if not ANTHROPIC.serves(url):
        try:
            return await request_json(endpoint, "get", url, timeout=_SECONDS)
        except CallFailure as failure:
            if not any(name in failure.words for name in ("anthropic-version", "x-api-key")):
                raise
    # Anthropic has only its own API's list, whether at its address or behind a relay.
    native = replace(endpoint, headers={**_ANTHROPIC_VERSION, **endpoint.headers})
    return await request_json(native, "get", url, timeout=_SECONDS, key_header="x-api-key")
