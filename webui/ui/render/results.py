"""Which ways of reading a tool's result are worth offering."""

import re

_SHORT_CHARS = 200
"""A result this short is taken in at a glance."""
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["\[{\d-])')
_ROWS_START = re.compile(r"\[(?:\s|\\n)*+[\[{]")


def result_views(text: str) -> list[str]:
    """A guess, since the browser parses the text only when a view is chosen."""
    if len(text) <= _SHORT_CHARS:
        return []
    if not _JSON_START.match(text):
        return ["raw"]
    return ["raw", "tree", "table"] if _ROWS_START.search(text) else ["raw", "tree"]
