"""Checks a judge's quotations against the log."""

import re
import unicodedata
from collections.abc import Sequence

from webui.insights.report import rows_of
from webui.log import Entry

_SHORTEST = 4
"""Fewer bytes than this are found anywhere by chance, and count only as a row's whole text."""
_BREAKS = re.compile(r"[«»‹›→…]|\.{3}|\(cut from [\d,]+\)")
"""The report's own marks, and a quotation's omissions."""


def row_quoted(log: Sequence[Entry], row: int, quote: str) -> int | None:
    """Returns the named row if it holds the quotation, or else the only row that does.

    Models copy words more reliably than they copy numbers.
    """
    if any(entry.seq == row and is_quoted_from(entry, quote) for entry in log):
        return row
    holders = [entry.seq for entry in log if is_quoted_from(entry, quote)]
    return holders[0] if len(holders) == 1 else None


def is_quoted_from(entry: Entry, quote: str) -> bool:
    """Whether each piece of the quotation is in the entry, and not only in our label for it."""
    pieces = [piece for each in _BREAKS.split(quote) if (piece := _plain(each).strip("\"'“” "))]
    rows = rows_of(entry)
    texts = [_plain(text) for row in rows for text in row.texts.values()]
    labels = [_plain(f"#{row.seq} {row.label}") for row in rows]
    own = [piece for piece in pieces if any(piece in text for text in texts)]
    return all(piece in own or any(piece in label for label in labels) for piece in pieces) and any(
        len(piece.encode()) >= _SHORTEST or piece in texts for piece in own
    )


def _plain(text: str) -> str:
    """A report writes a line break as `\\n`, and a judge may copy that or a real one."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\\n", " ").casefold().split())
