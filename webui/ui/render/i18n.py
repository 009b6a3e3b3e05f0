"""The page's words, from `static/locales/<language>/<feature>.json`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Literal

from nicegui import context

from webui.base.paths import STATIC_DIR

Language = Literal["en", "zh"]
Wording = str | dict[str, str]
"""A text, or its forms `one` and `other`."""

_outside_page: ContextVar[Language | None] = ContextVar("language", default=None)


def t(key: str, /, **values: object) -> str:
    wording = catalogue(language())[key]
    if isinstance(wording, dict):
        wording = wording["one" if values["count"] == 1 else "other"]
    return wording.format(**values)


def listed(names: Iterable[str]) -> str:
    """The names in one line, with the language's own comma."""
    return t("lab.list_separator").join(names)


def language() -> Language:
    if chosen := _outside_page.get():
        return chosen
    of_tab: Language = context.client.storage.get("language", "en")
    return of_tab


def language_of(tag: str) -> Language:
    """The language for a tag such as `zh-CN`, or for a whole Accept-Language header."""
    return "zh" if tag.strip().lower().startswith("zh") else "en"


@contextmanager
def speaking(chosen: Language) -> Iterator[None]:
    """Sets the language where there is no tab to ask."""
    token = _outside_page.set(chosen)
    try:
        yield
    finally:
        _outside_page.reset(token)


@cache
def catalogue(of: Language) -> dict[str, Wording]:
    return {
        f"{path.stem}.{key}": wording
        for path in (STATIC_DIR / "locales" / of).glob("*.json")
        for key, wording in json.loads(path.read_text(encoding="utf-8-sig")).items()
    }
