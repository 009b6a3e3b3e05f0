"""Makes JSON's `\\uXXXX` escapes readable. `json.dumps` writes all Chinese text that way."""

import re
import unicodedata

_ESCAPE = re.compile(
    r"(?<!\\)(\\++)u(?:((?i:d[89ab][0-9a-f]{2}))\\++u((?i:d[c-f][0-9a-f]{2}))|([0-9a-fA-F]{4}))"
)


def unescaped(text: str) -> str:
    """The text with each escape written as its character, also in JSON that is nested in JSON.

    Quotes, backslashes and invisible characters stay escaped, so that nothing is hidden and JSON
    stays valid.
    """
    return _ESCAPE.sub(_character, text) if "\\u" in text else text


def _character(escape: re.Match[str]) -> str:
    backslashes, high, low, single = escape.groups()
    character = chr(int(single, 16)) if single else bytes.fromhex(high + low).decode("utf-16-be")
    is_visible = character.isprintable() or unicodedata.category(character) == "Zs"
    if not is_visible or character in '"\\':
        return escape[0]
    # Each level of nesting doubles the escape's own backslash. Any others belong to the text.
    own = len(backslashes) & -len(backslashes)
    return backslashes[own:] + character
