"""Small tools for text, and for lists of its lines or words."""

import re
from collections.abc import Iterator, Sequence

STRETCH, OVERLAP = 20_000, 400
"""Characters. Our slowest pattern searches a stretch in about 20 ms."""


def clip(text: str, length: int) -> str:
    """At most `length` characters, with `…` as the last if some are left out."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items the two begin with in common."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def scan(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`finditer` for short matches, a stretch at a time, since a search holds up every thread."""
    for start in range(0, len(text), STRETCH):
        matches = pattern.finditer(text, start, start + STRETCH + OVERLAP)
        yield from (each for each in matches if each.start() < start + STRETCH)
