"""Which ways of reading a tool's result are worth offering."""

import re

from webui.base.escapes import unescaped

_SHORT_CHARS = 200
"""A result this short is taken in at a glance."""
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["\[{\d-])')
_ROWS_START = re.compile(r"\[(?:\s|\\n)*+[\[{]")


def result_views(text: str) -> list[str]:
    """A guess, since the browser parses the text only when a view is chosen."""
    readable = unescaped(text)
    texts = ["raw"] if readable == text else ["readable", "raw"]
    if len(readable) <= _SHORT_CHARS:
        return [] if readable == text else texts
    if not _JSON_START.match(text):
        return texts
    return [*texts, "tree", "table"] if _ROWS_START.search(text) else [*texts, "tree"]
