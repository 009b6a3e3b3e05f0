"""Which of a program's requests are calls to a provider."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from .calls import Call

ROUTES = (
    r"(/chat/completions|/responses|(?<=/v1)/messages(/count_tokens)?|(?<=/v1)/completions"
    r"|/embeddings|/rerank|(?<=/v[12])/embed|/moderations|/images/(generations|edits)"
    r"|/audio/(speech|transcriptions|translations)|/api/(chat|generate|embed)"
    r"|/models/[^/]+:((stream)?[gG]enerateContent|embedContent|batchEmbedContents|countTokens))$"
)
"""A POST to a path that ends so is reported by the hook, wherever it goes."""

_TELEMETRY = re.compile(r"/(traces(/ingest)?|logs|metrics)$")
_AMBIGUOUS = re.compile(r"/(responses|messages|embed|api/(chat|generate))/?$")


def provider_prefixes(base_urls: Iterable[str]) -> list[str]:
    """Every request under one of these is a call to a provider, whatever its route."""
    bases = (url.rstrip("/") for url in base_urls)
    return [f"{base}/" if urlsplit(base).path else f"{base}/v1/" for base in bases]


def is_telemetry(url: str) -> bool:
    """The program's own tracing is neither recorded nor replayed."""
    return bool(_TELEMETRY.search(urlsplit(url).path))


def is_other_service(call: Call) -> bool:
    """Other services have routes such as `/messages` too, and their requests name no model."""
    is_ambiguous = _AMBIGUOUS.search(urlsplit(call.request.url).path)
    return bool(is_ambiguous) and b'"model"' not in call.request.body and not call.dialect
