"""Reads the values of settings as people type and paste them."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from webui.base.errors import SettingsError
from webui.base.keys import remember_key

from .providers import provider_at

DialectName = Literal["chat", "responses"]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)
_WRAPPING = " \t\r\n\"'`“”‘’<>\u200b\ufeff"
_ROUTE = re.compile(r"/(chat/completions|completions|responses|models)$")
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[.*\]|[^/]*:\d+)(/|$)", re.IGNORECASE)
_EXAMPLE = "Write it like https://api.deepseek.com/v1 or http://localhost:11434/v1."


def read_text(value: str | None) -> str | None:
    """The value without quotes, stray spaces or full-width forms. None if nothing is left."""
    return unicodedata.normalize("NFKC", value or "").strip(_WRAPPING) or None


def read_url(name: str, value: str | None) -> str | None:
    """An API's base address, with no slash and no route at its end."""
    text = read_text(value)
    if text is None:
        return None
    if re.search("[@?#]", text):
        # The value is not quoted, since that part of it may be a key.
        raise SettingsError(
            f"{name} holds a user name, a query or a comment (after @, ? or #).",
            remedy=f"Put a key in LLM_API_KEY. {_EXAMPLE}",
        )
    if "://" not in text:
        text = f"{'http' if _LOCAL_HOST.match(text) else 'https'}://{text}"
    if not _is_web_address(text):
        raise SettingsError(f"{name} is not a web address.", remedy=_EXAMPLE)
    url = urlsplit(text)
    origin = f"{url.scheme}://{url.netloc.lower()}"
    path = _ROUTE.sub("", url.path.rstrip("/")).rstrip("/")
    if not path and (provider := provider_at(origin)):
        path = urlsplit(provider.base_url).path
    return origin + path


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_host = bool(url.hostname and url.hostname.encode("idna")) and url.port != 0
    except ValueError:
        return False
    unbroken = text.isprintable() and " " not in text and not url.netloc.endswith(":")
    return has_host and unbroken and url.scheme in ("http", "https")


def read_key(name: str, value: str | None) -> str | None:
    text = read_text(value)
    if text is None:
        return None
    key = re.sub(r"(?i)^bearer\s+", "", text)
    if stray := re.search(r"[^!-~]", key):
        what = unicodedata.name(stray[0], "control character").lower()
        raise SettingsError(
            f"{name} has a character that no key has ({what}) at position {stray.start() + 1}.",
            remedy="Copy the key again, with nothing around it.",
        )
    return key


def read_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """A value is never quoted, since it may be a key."""
    for name, value in headers.items():
        if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and re.fullmatch("[ -~]*", value.strip())):
            raise SettingsError(
                f"The header {name!r} has a character that HTTP does not allow.",
                remedy="Use ASCII on one line, with no space or colon in the name.",
            )
        if _SECRET_HEADER.search(name):
            remember_key(value.strip().rpartition(" ")[2])
    return {name: value.strip() for name, value in headers.items()}


def read_choice(name: str, value: str | None, choices: object) -> Any:
    """One of a `Literal`'s values, in any case."""
    text, allowed = read_text(value), get_args(choices)
    if text is not None and text.lower() not in allowed:
        raise SettingsError(
            f"{name} is {text!r}.", remedy=f"Set it to one of {', '.join(allowed)}, or remove it."
        )
    return text and text.lower()


def read_number(name: str, value: str | None, *, example: str, zero: bool = True) -> float | None:
    """A number that is not negative."""
    text = read_text(value)
    if text is None:
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not (0 <= number < math.inf and (zero or number)):
        kind = "0 or more" if zero else "above 0"
        raise SettingsError(
            f"{name} is {text!r}, which is not a number {kind}.",
            remedy=f"Write it like {name}={example}, or remove it.",
        )
    return number
