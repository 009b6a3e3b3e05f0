"""Runs users' regular expressions with a time limit, which `re` cannot be given."""

from collections.abc import Iterator
from contextlib import contextmanager

import regex

from .errors import SettingsError
from .text import clip

_SECONDS = 2


def is_found(pattern: str, text: str) -> bool:
    with _reported(pattern):
        return regex.search(pattern, text, timeout=_SECONDS, concurrent=True) is not None


def without_matches(pattern: str, text: str) -> str:
    with _reported(pattern):
        return regex.sub(pattern, "", text, timeout=_SECONDS, concurrent=True)


@contextmanager
def _reported(pattern: str) -> Iterator[None]:
    try:
        yield
    except regex.error as error:
        raise SettingsError(f"`{clip(pattern, 200)}` is no regular expression: {error}.") from error
    except TimeoutError as error:
        raise SettingsError(
            f"The pattern `{clip(pattern, 200)}` did not finish in {_SECONDS} seconds.",
            remedy="Simplify it. A repetition inside a repetition, as in (\\w+\\s?)+, is slow.",
        ) from error
