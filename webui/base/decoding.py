"""The text of a file that a person saved, with a spreadsheet or an editor of their choice."""

from io import BytesIO, TextIOWrapper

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
    try:
        text = TextIOWrapper(BytesIO(data), encoding or encoding_of(data)).read()
    except UnicodeError:
        return None
    return None if "\0" in text else text
