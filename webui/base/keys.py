"""Keeps keys out of everything that is stored or shown."""

import os
from collections.abc import Mapping

from .plain import plain_text

_SECRET_ENDINGS = ("_API_KEY", "_TOKEN", "_SECRET")

_SHORTEST_SECRET = 8
"""A shorter value is a placeholder, such as `ollama`, and hiding it would garble ordinary text."""

# One set for the whole process: apps share `os.environ`, so one's tool can meet another's key.
_secrets: set[str] = set()


def remember_key(key: str | None) -> None:
    if key and len(key) >= _SHORTEST_SECRET:
        _secrets.add(key)


def remember_keys(env: Mapping[str, str | None]) -> None:
    for name in list(env):
        if name.endswith(_SECRET_ENDINGS):
            remember_key(env.get(name))


def redact(text: str) -> str:
    """The text, with every key that this process has met replaced by `[redacted]`."""
    if len(text) >= _SHORTEST_SECRET:
        remember_keys(os.environ)
        for secret in sorted(_secrets.copy(), key=len, reverse=True):
            text = text.replace(secret, "[redacted]")
    return text


def words_of_error(error: BaseException) -> str:
    """What it says, fit to store: never blank, with no key and no lone surrogate."""
    return plain_text(redact(str(error) or type(error).__name__))
