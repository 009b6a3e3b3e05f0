"""Takes keys, settings, paths and tracebacks out of the log, before a class sees any of it.

Text is hidden by as many dots, so that the teacher's verdicts point at the same places in it.
"""

import re
import string
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from webui.base.keys import blank_out
from webui.log import Event

T = TypeVar("T")

_DROPPED = frozenset({"traceback", "printed", "remedy", "base_url", "configured_model"})
_REPORTS = frozenset({"message", "error_message", "problem"})
"""Fields that say what went wrong with a provider, and so may name it and the account."""

_KEY_CHARACTERS = string.ascii_letters + string.digits + "_-+/=."
_ORDINARY = re.compile(r"[A-Z]?[a-z]{0,12}\.?|[\d.]+")

_USUAL_ROOTS = ("home", "Users", "tmp", "var", "usr", "opt", "etc", "mnt", "srv", "root")
"""A session may have been imported from another machine."""
_REST = r"[^\s'\"`<>|*,;)\]，。；：）”]*"
_BREAK = r"(?:\r?\n|\\n)"
_LINE = r"(?:(?!\\n)[^\r\n])*"
_TRACEBACK = (
    rf"Traceback \(most recent call last\):(?:{_BREAK} {_LINE})*"
    rf"|File \\?\"[^\"\n]{{1,300}}\", line \d+{_LINE}(?:{_BREAK}    {_LINE})*"
)
_MAY_BEGIN = r"(?=[/~\\TFf]|.:)"
"""Spares most places in a long text the whole pattern."""
_ACCOUNT = re.compile(
    rf"https?://{_REST}|\b(?:sk|ak|org|proj)[-_][\w*.-]{{4,}}|\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d+)?"
)


class Censor:
    def __init__(self, folders: Iterable[Path]) -> None:
        """`folders` are hidden whole, even if their names hold spaces."""
        own_roots = (each.name for each in Path("/").iterdir())
        roots = "|".join(map(re.escape, {*_USUAL_ROOTS, *own_roots}))
        start = rf"(?:(?:file://)?/(?:{roots})/|~/|[A-Za-z]:(?:\\|/(?!/))|\\\\[\w.-]{{2,}}\\\w)"
        alone = r"(?:(?<![A-Za-z0-9_./\\:-])|(?<=\\[nt])|(?<=[^/]:))"
        known = sorted((str(each) for each in folders if each.name), key=len, reverse=True)
        # JSON and `repr` double a backslash.
        spelt = [re.escape(each).replace(r"\\", r"\\{1,2}") for each in known]
        self._private = re.compile(
            rf"{_MAY_BEGIN}(?:{_TRACEBACK}"
            rf"|(?<=['\"`]){start}[^'\"`\n]{{0,300}}(?=['\"`])"
            rf"|{alone}(?:{'|'.join([*spelt, start])}){_REST})"
        )

    def text(self, text: str) -> str:
        return self._private.sub(_dots, blank_out(text, "•"))

    def unfinished_text(self, text: str) -> str:
        """A stream's last word waits if it may be half of a key, which cannot be recognised."""
        before = text.rstrip(_KEY_CHARACTERS)
        return self.text(text if _ORDINARY.fullmatch(text, len(before)) else before)

    def copy(self, value: T) -> T:
        """Of an entry, or of any part of one."""
        copied: Any = value
        if isinstance(value, str) and not isinstance(value, Enum):
            copied = self.text(value)
        elif isinstance(value, BaseModel):
            copied = value.model_copy(update={name: self._field(name, v) for name, v in value})
            if isinstance(copied, Event) and (failure := copied.turnscope.failure):
                copied.error_message = failure.message  # Its own ends with the remedy.
        elif isinstance(value, dict):
            copied = {self.copy(key): self.copy(each) for key, each in value.items()}
        elif isinstance(value, list):
            copied = [self.copy(each) for each in value]
        result: T = copied
        return result

    def _field(self, name: str, value: object) -> object:
        if name in _DROPPED:
            return None
        if name in _REPORTS and isinstance(value, str):
            return _ACCOUNT.sub("•••", self.text(value))
        return self.copy(value)


def _dots(found: re.Match[str]) -> str:
    return re.sub(r"\S", "•", found[0])
