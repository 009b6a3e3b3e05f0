"""JSON in slices, for a value that holds a long text, such as an attached file.

Written in one go, it would be copied twice, and hold up every other thread meanwhile.
"""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

LONG_TEXT = 2**16
"""Characters. It is also the length of a slice."""


class SlicedJson:
    """`to_json(value)`, to be gone through any number of times."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self.whole = None if holds_long_text(value) else to_json(value)
        """None if it is long, and so is never in memory at once."""
        self.size: int = sum(map(len, self))

    def __iter__(self) -> Iterator[bytes]:
        return _slices(self._value) if self.whole is None else iter([self.whole])


def holds_long_text(value: Any) -> bool:
    found = [value]
    for each in found:
        if type(each) is str:
            if len(each) > LONG_TEXT:
                return True
        elif type(each) is dict:
            found += each.values()
        elif type(each) is list:
            found += each
    return False


def _slices(value: Any) -> Iterator[bytes]:
    if not holds_long_text(value):
        yield to_json(value)
    elif isinstance(value, str):
        yield b'"'
        for start in range(0, len(value), LONG_TEXT):
            yield to_json(value[start : start + LONG_TEXT])[1:-1]
        yield b'"'
    elif isinstance(value, dict):
        for place, (name, each) in enumerate(value.items()):
            yield (b"," if place else b"{") + to_json({name: 0})[1:-2]
            yield from _slices(each)
        yield b"}"
    else:
        for place, each in enumerate(value):
            yield b"," if place else b"["
            yield from _slices(each)
        yield b"]"
