"""Reads the text of a file that a person saved with a spreadsheet or an editor."""

import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice

from .errors import SettingsError

_NEARLY_AS_LIKELY = 0.9
"""chardet's confidence is low even when it is right, so only its lead over the next reading counts.
A rival that has this share of the winner's confidence makes the reading doubtful."""
_BEYOND_ASCII = re.compile(r"[^\0-\x7f].{0,40}")
_CHARS_BEFORE = 20


@dataclass(frozen=True, slots=True)
class DecodedText:
    text: str
    """The text has plain line ends and no byte-order mark."""
    encoding: str
    rival: str | None = None
    """A rival is another encoding that is nearly as likely and gives another text."""

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf") or self.text.isascii()

    def excerpts(self, count: int) -> list[str]:
        """Returns the first passages in which a wrong encoding would show."""
        passages = []
        for found in islice(_BEYOND_ASCII.finditer(self.text), count):
            before = self.text[max(found.start() - _CHARS_BEFORE, 0) : found.start()]
            passages.append(before.rpartition("\n")[2] + found[0])
        return passages


def decode(name: str, data: bytes, encoding: str | None = None) -> DecodedText:
    """Detects the encoding unless it is given. Raises `SettingsError` if the bytes are no text."""
    best, *others = [encoding] if encoding else _likely_encodings(data)
    text = _read(data, best)
    if text is not None and "\0" not in text:
        rival = next((each for each in others if _read(data, each) not in (None, text)), None)
        return DecodedText(text, best, rival)
    if "\0" in (legible := text or data.decode(best, "replace")):
        line = legible.count("\n", 0, legible.index("\0")) + 1
        raise SettingsError(
            f"{name} is not text: line {line} holds a NUL character.",
            remedy="Delete that character, or export the file again.",
            case="nul",
        )
    raise SettingsError(
        f"{name} is not text" + (f" in {encoding}." if encoding else "."),
        remedy="Save it as UTF-8.",
        case="not_text",
    )


def decode_text(data: bytes, encoding: str | None = None) -> str | None:
    """Returns None if the bytes are no text, or if their encoding is unknown or in doubt."""
    with suppress(SettingsError, LookupError):
        decoded = decode("", data, encoding)
        return None if decoded.rival else decoded.text
    return None


def _likely_encodings(data: bytes) -> list[str]:
    import chardet  # It loads at first use, since most sessions read no such file.

    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    least = found[0]["confidence"] * _NEARLY_AS_LIKELY
    return [each["encoding"] or "utf-8" for each in found if each["confidence"] >= least]


def _read(data: bytes, encoding: str) -> str | None:
    try:
        return TextIOWrapper(BytesIO(data), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        return None
