"""Small tools for text, and for lists of its lines or words."""

from collections.abc import Sequence


def clip(text: str, length: int) -> str:
    """At most `length` characters, with `…` as the last if some are left out."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items the two begin with in common."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
