"""The value of a number, however it is spelt: in digits, English words or Chinese numerals."""

import re
from typing import NamedTuple

_LONGEST = 64
_LONGEST_WHOLE = 15
"""A longer run of digits is an identifier, which a float could not tell from its neighbours."""


class Quantity(NamedTuple):
    """`digits` × 10^`exponent`. It keeps the precision that was written: 6.0 is (60, -1)."""

    digits: int
    exponent: int = 0

    def __float__(self) -> float:
        return float(f"{self.digits}e{self.exponent}")

    def shifted(self, places: int) -> "Quantity":
        return Quantity(self.digits, self.exponent + places)

    def reduced(self) -> "Quantity":
        """Returns the same value with its trailing zeros moved into the exponent."""
        digits, exponent = self
        while digits and digits % 10 == 0:
            digits, exponent = digits // 10, exponent + 1
        return Quantity(digits, exponent if digits else 0)


_PLAIN = re.compile(r"(\d*)(?:\.(\d+))?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:,\d{2})*(?:[,'\s]\d{3})+)(?:\.(\d+))?")
_CONTINENTAL = re.compile(r"([1-9]\d{0,2}(?:[.\s]\d{3})+|\d+)(?:,(\d+))?")


def read_digits(text: str) -> Quantity | None:
    """A comma is a decimal mark only where it must be: `14,50`, but not `1,250`."""
    is_identifier = text.isdecimal() and len(text.rstrip("0")) > _LONGEST_WHOLE
    if is_identifier or len(text) > _LONGEST:
        return None
    for notation in (_PLAIN, _GROUPED, _CONTINENTAL):
        if match := notation.fullmatch(text):
            whole, fraction = re.sub(r"\D", "", match[1]), match[2] or ""
            return Quantity(int(whole + fraction), -len(fraction))
    return None


SCALES = (
    {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
    | {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12}
    | {"千": 3, "万": 4, "萬": 4, "百万": 6, "千万": 7, "亿": 8, "億": 8, "万亿": 12}
)
"""The power of ten that a word after a number multiplies it by."""

_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ENGLISH = {
    **{word: value for value, word in enumerate(_UNDER_TWENTY.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
}


def read_english(text: str) -> Quantity:
    """Reads a number such as `two hundred and forty-one`."""
    total = group = 0
    for word in re.findall(r"\w+", text):
        if word in ENGLISH:
            group += ENGLISH[word]
        elif word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * 10 ** SCALES[word], 0
    return Quantity(total + group)


_CHINESE_DIGITS = str.maketrans("零〇一二两兩三四五六七八九", "0012223456789")
_CHINESE_PLACES = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}


def read_chinese(text: str) -> Quantity:
    """Reads a number such as `三十五`, `二〇二四`, `两千四`, `三点五` or `1万2000`."""
    whole, _, fraction = text.translate(_CHINESE_DIGITS).partition("点")
    terms: list[int] = []
    last_place = 0
    for digits, place_name in re.findall(r"(?=.)(\d*)(\D?)", whole):
        if not place_name:
            # 两千四 is short for 两千四百, while 两千零四 is 2004.
            terms.append(int(digits) * 10 ** (max(last_place - 1, 0) if len(digits) == 1 else 0))
            continue
        last_place = _CHINESE_PLACES[place_name]
        count = int(digits or 0)
        while terms and terms[-1] < 10**last_place:
            count += terms.pop()
        terms.append((count or 1) * 10**last_place)
    return Quantity(int(f"{sum(terms)}{fraction}"), -len(fraction))
