"""Compares an answer with what the program printed, however that was framed, wrapped or escaped."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webui.base.escapes import unescaped
from webui.runtime.agents.reasoning.reply_text import unfenced

_SHOWN_SHARE = 2 / 3
"""So much of an answer has to be printed. A program may drop a label, a fence or a last remark."""
_MOST_CLAUSES = 200
_CLAUSE_END = re.compile(r"[\n。！？；：，]|[.!?;:,](?=\s)")
_BLANK_ANSWER = re.compile(
    r"(?:answer|答案|回答)\W{0,3}[:：](?:\W{0,40}(?:None|null|undefined))?\W*\Z", re.IGNORECASE
)


def letters_of(text: str) -> str:
    return re.sub(r"\\[nrt]|[\W_]", "", unescaped(text)).casefold()


def is_printed(answer: str, output: str) -> bool:
    """Of a structured answer, a program may print only the field that it needs."""
    letters = letters_of(output)
    try:
        texts = list(plain_values(json.loads(unfenced(answer))))
    except (ValueError, RecursionError):
        texts = []
    return any(_is_mostly_in(each, letters) for each in texts[:_MOST_CLAUSES] or [answer])


def ends_with_blank_answer(output: str) -> bool:
    """Whether the output ends in a label such as `Final answer:`, with nothing behind it."""
    return bool(_BLANK_ANSWER.search(output[-400:]))


def plain_values(data: Any) -> Iterator[str]:
    """Yields each text and number in JSON data."""
    if isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from plain_values(each)
    elif isinstance(data, float) and data.is_integer():
        yield str(int(data))
    elif data is not None and data != "":
        yield str(data)


def _is_mostly_in(text: str, letters: str) -> bool:
    clauses = [letters_of(each) for each in _CLAUSE_END.split(text)]
    clauses = clauses[:: len(clauses) // _MOST_CLAUSES + 1]
    found = sum(len(each) for each in clauses if each in letters)
    return found >= _SHOWN_SHARE * sum(map(len, clauses))
