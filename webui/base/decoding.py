"""The text of a file that a person saved, with a spreadsheet or an editor of their choice."""

from codecs import getincrementaldecoder
from io import IncrementalNewlineDecoder

from .concurrency import give_way

_AT_ONCE, _SLICE = 2**21, 2**16
"""Bytes. More is decoded in slices, which cost a copy: 20 MB of GBK would hold up every thread."""
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp932", "cp949")
"""GB18030 includes GBK. With Big5 or Windows-1252 on offer, a CSV of numbers under a short
Chinese heading is at times taken for one of those."""


def encoding_of(data: bytes) -> str:
    import chardet  # At first use, since most sessions have no attachment.

    found = chardet.detect(
        data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    return found["encoding"] or "utf-8"


def decode_text(data: bytes, encoding: str | None = None) -> str | None:
    """With plain line ends. None if the bytes are not text in one of the encodings above."""
    lines = IncrementalNewlineDecoder(getincrementaldecoder(encoding or encoding_of(data))(), True)
    step = _SLICE if len(data) > _AT_ONCE else _AT_ONCE
    give_way(len(data))
    try:
        parts = [
            lines.decode(data[start : start + step], final=start + step >= len(data))
            for start in range(0, len(data), step)
        ]
    except UnicodeError:
        return None
    give_way(len(data))
    text = "".join(parts)
    return None if "\0" in text else text
