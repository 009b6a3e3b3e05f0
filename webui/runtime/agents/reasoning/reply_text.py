"""What the reply parsers share. Every pattern here takes time linear in the reply."""

import json
import re
from typing import Any

from webui.base.errors import UnreadableReplyError
from webui.base.plain import plain_text

MAX_CANDIDATES = 32
"""How many opening brackets are tried as the start of a value; a bound keeps the time linear."""

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^“”]*+”|‘[^‘’]*+’"""
"""A string as JSON, Python or Chinese prose writes it."""

_THINK_OPENS = re.compile(r"^[ \t]*+<think(?:ing)?>", re.IGNORECASE | re.MULTILINE)
_THINK_BLOCKS = re.compile(r"(?:\s*+<think(?:ing)?>.*?</think(?:ing)?>)++", re.I | re.DOTALL)
_THINK_CLOSES = re.compile(
    r"^</think(?:ing)?>|</think(?:ing)?>(?=$| ?(?:thought|action|思考|行动) ?[:：])",
    re.IGNORECASE | re.MULTILINE,
)
_TOKEN = r"(?:<[|｜][\w▁]{1,40}[|｜]>|<end_of_turn>)"
_SPECIAL_TOKEN = re.compile(rf"""(?<![`"'“]){_TOKEN}|{_TOKEN}(?![`"'”])""")
"""Such as GLM's `<|begin_of_box|>`. One in quotes is being spoken of, and stays."""
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|[nt"'\\])""")
_JSON = json.JSONDecoder(strict=False)


def spoken(reply: str) -> str:
    """The reply without its reasoning and special tokens, and with plain line ends. Never blank."""
    text = _SPECIAL_TOKEN.sub("", reply).replace("\r\n", "\n").lstrip("\ufeff\u200b").strip()
    # Some chat templates write the opening tag themselves.
    if end := _THINK_BLOCKS.match(text) or _THINK_CLOSES.search(text):
        text = text[end.end() :].strip()
    if (opens := _THINK_OPENS.search(text)) and "</think" not in text[opens.end() :].lower():
        raise UnreadableReplyError("It ends inside its reasoning.")
    if not text:
        raise UnreadableReplyError("It is blank.")
    return text


def unfenced(text: str) -> str:
    """What is inside the code fence, if the whole text is in one."""
    if text.startswith("```") and "\n" in text:
        return text.partition("\n")[2].removesuffix("```").strip()
    return text


def unquoted(text: str) -> str:
    """The string's value, if the whole text is one quoted string."""
    if not re.fullmatch(QUOTED, text, re.DOTALL):
        return text

    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if code[0] == "u" else {"n": "\n", "t": "\t"}.get(code, code)

    value = json_at(text)
    return plain_text(value if isinstance(value, str) else _ESCAPE.sub(unescape, text[1:-1]))


def json_at(text: str, start: int = 0) -> Any:
    """The JSON value that begins at `start`, or None if none does."""
    try:
        return _JSON.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None
