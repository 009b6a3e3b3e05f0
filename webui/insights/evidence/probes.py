"""Finds the places in a long text where a figure may stand, so that only those are read."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache

from webui.base.text import OVERLAP, STRETCH, scan

from .figures import NUMBER_WORD, Date

_SEPARATOR = r"\W?"
_TELLING_DIGITS = 5

_SPELT = rf"[零〇一二两兩三四五六七八九十百]|[万亿]\d|[^\D0-9]|(?<![A-Za-z])(?i:{NUMBER_WORD})\b"
"""Figures that have no ordinary digits to look for."""


def places(pattern: str, text: str) -> Iterator[int]:
    return (match.start() for match in scan(_compile(pattern), text))


def spelt_places(text: str) -> Iterator[int]:
    for start in range(0, len(text), STRETCH):
        chunk = text[start : start + STRETCH + OVERLAP]
        if chunk.lower() != chunk.upper() or not chunk.isascii():  # A table may have no letter.
            yield from (start + at for at in places(_SPELT, chunk) if at < STRETCH)


def any_spelling(keys: Iterable[Hashable]) -> str:
    """A pattern for the significant digits of the keys, whatever their scale and separators."""
    whole: set[str] = set()
    leading: set[str] = set()
    for key in keys:
        match key:
            case (("is", int(digits), _), _) | ("is", int(digits), _):
                whole.add(str(abs(digits)))
                if 0 < digits <= 12:  # It may be the hour of a time.
                    whole.add(str(digits + 12).rstrip("0"))
                elif digits <= 24:
                    whole.add(str(abs(digits - 12)).rstrip("0"))
                whole.update(["22"] if digits == 1 else ["8"] if digits == 2 else [])
            case (("starts", int(digits), _), _):
                leading.add(str(abs(digits))[:-1] or str(abs(digits)))
            case ("time", int(minutes)):
                hour = minutes // 60
                leading.update(str(each) for each in (hour or 24, hour % 12 or 12, hour))
            case str(code):
                leading.update(re.findall(r"\d+", code)[:1])
            case _ if date := _date_in(key):
                leading.add(str(date.day or date.year or date.month))
    leading |= {each for each in whole if len(each) > _TELLING_DIGITS}
    forms = [_spread(each[:_TELLING_DIGITS]) for each in sorted(leading)]
    forms += [f"{_spread(each)}0*(?![1-9])" for each in sorted(whole - leading) if each]
    return "|".join(dict.fromkeys(forms))


def plain_spelling(keys: Iterable[Hashable]) -> str:
    """A pattern for the keys as a program prints them. Far fewer numbers look like these."""
    forms = []
    last_digits: dict[tuple[str, str], set[str]] = defaultdict(set)
    for key in keys:
        match key:
            case ((("is" | "starts") as how, int(digits), int(exponent)), _):
                plain = f"{Decimal(abs(digits)).scaleb(exponent):f}"
                if how == "is":
                    zeros = "0*" if "." in plain else r"(?:\.0+)?"
                    forms.append(rf"{_anchored(plain)}{zeros}(?!\.?\d)")
                    continue
                stem = plain if exponent < 0 else str(abs(digits))
                tail = "" if exponent < 0 else rf"\d{{{exponent}}}(?!\d)"
                if len(stem) == 1:
                    forms.append(_anchored(stem) + tail)
                else:
                    last_digits[stem[:-1], tail].add(stem[-1])
            case ("time", int(minutes)):
                forms.append(f"{minutes // 60}:{minutes % 60:02}")
            case str(code):
                forms.append(re.escape(code))
            case _ if date := _date_in(key):
                forms.append("[-/]".join(f"{each:02}" for each in date if each))
    for (stem, tail), last in last_digits.items():
        forms.append(f"{_anchored(stem)}[{''.join(sorted(last))}]{tail}")
    return "|".join(dict.fromkeys(forms))


def _date_in(key: Hashable) -> Date | None:
    parts = (key, *key) if isinstance(key, tuple) else ()
    return next((each for each in parts if isinstance(each, Date)), None)


# Both begin with a literal digit and look behind after it, which lets `re` skip ahead quickly.
def _spread(digits: str) -> str:
    return f"{digits[0]}(?<![1-9].)" + "".join(_SEPARATOR + each for each in digits[1:])


def _anchored(number: str) -> str:
    return rf"{number[0]}(?<![\d.].){re.escape(number[1:])}"


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
