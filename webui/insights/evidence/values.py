"""Reads the numbers, dates and times of a text, in English and Chinese."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .numerals import ENGLISH, SCALES, Quantity, read_chinese, read_digits, read_english
from .prose import fold
from .units import currency_at, unit_at


class Date(NamedTuple):
    year: int | None
    month: int | None
    day: int | None


class Value(NamedTuple):
    """A number, date or time at one place of a text. Each tuple lists its possible readings."""

    start: int
    end: int
    numbers: tuple[Quantity, ...] = ()
    """The size of a number, with the likeliest reading first."""
    negative: bool = False
    unit: str | None = None
    """The digits of a name, such as 4G or HAT069, have the unit `name`."""
    currency: str | None = None
    dates: tuple[Date, ...] = ()
    minutes: tuple[int, ...] = ()
    """A time of day is counted in minutes from midnight."""
    code: str | None = None
    """A version or a long identifier is compared as text."""
    incidental: bool = False
    """An incidental value, as in "two options" or MP3, is too seldom a claim to be checked."""

    @property
    def amount(self) -> float:
        return float(self.numbers[0]) * (-1 if self.negative else 1)

    @property
    def is_amount(self) -> bool:
        return bool(self.numbers) and self.unit != "name" and not self.minutes


_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"[12]\d{3}"
_ORDINAL = r"(?:st|nd|rd|th)"
_ENDS = r"(?![.:]?\d)"
_HAN_DIGIT = "[零〇一二两兩三四五六七八九]"
_SMALL = r"(?:\d\d?|[零一二两三四五六七八九十]{1,3})"
_HAN_MINUTE = rf"半|[一三]刻|\d\d|[二三四五]?十[一二三四五六七八九]?|{_SMALL}(?=\ ?分)"
_BIG_WORD = "hundred|thousand|million|billion|trillion"
_NUMBER_WORD = f"(?:{_BIG_WORD}|{'|'.join(sorted(ENGLISH, key=len, reverse=True))})"

# Every repetition is bounded or consumes what it reads, so a scan takes linear time.
_FORMS = {
    "noise": r"""\\u[\da-f]{4} | \\x[\da-f]{2} | (?<![^\n])\[\d\d?\](?=\ \w)
        | (?<![\da-z])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}
        | (?<![\da-z])(?=\d{0,63}[a-f])[\da-f]{12,64}(?![\da-z])
        | (?<![上下]午|[早晚]上|凌晨|傍晚|今晚)[一两二三四五]点十分   # "this point is very…"
            (?=[一-鿿])(?![的出开到左发起前后钟准从在有])""",
    "iso": rf"""{_YEAR}(?P<dash>[-/.]){_MONTH_NUMBER}(?P=dash){_DAY}(?!\d)
        | {_YEAR}-(?:1[0-2]|0[1-9])(?![-\d])""",
    "slashed": rf"{_DAY}(?P<slash>[-/.]){_DAY}(?P=slash){_YEAR}(?!\d)",
    "named": rf"""(?: (?<![a-z]){MONTH}\.?\ (?:the\ )?{_DAY}{_ORDINAL}?{_ENDS}
                    | {_DAY}(?:{_ORDINAL}|\.)?[ -](?:of\ )?{MONTH}(?!\ (?:be|have|not)\b) )
            (?:,?[ -]{_YEAR}(?!\d))?
        | (?<![a-z]){MONTH},?\ (?:of\ )?{_YEAR}(?!\d)
        | {_YEAR},\ {MONTH}(?:\ {_DAY}{_ENDS})?""",
    "han_date": rf"""(?:(?P<year>{_YEAR}|{_HAN_DIGIT}{{4}})\ ?年\ ?)?(?P<month>{_SMALL})\ ?月
        (?:\ ?(?P<day>{_SMALL})\ ?[日号])?""",
    "time": rf"""(?:(?P<period>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上|今晚|夜里)\ ?)?
        (?P<hour>{_SMALL})
        (?: (?:[:h]|(?<![a-z]\d)(?<![a-z]\d\d)：)   # G7：10:00 is a train and its time
            (?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d{{1,9}})?)?(?!\d)
          | (?:\.(?P<dotted>[0-5]\d))?(?=\s?[ap]\.?m(?![a-z])|\ o'clock)
          | \ ?[点时]\ ?(?: (?P<han_minute>{_HAN_MINUTE})(?:\ ?分)? | [钟整]
                          | (?(period)|(?<=[\d十][点时])(?!{_HAN_DIGIT})) ) )  # 一点 is "a bit"
        (?:\s?(?P<half>[ap])(?:\.m\.|\.?m(?![a-z])))?""",
    "discount": rf"(?:\d(?:\.?\d)?|{_HAN_DIGIT}(?:点?{_HAN_DIGIT})?)\ ?折(?![叠页])",
    "number": rf"""(?P<han_percent>百分之)?
        (?: (?P<mixed>\d{{1,4}}[万亿]\d{{1,4}}[千万]?(?!\.?\d))
          | (?P<digits>[1-9]\d{{0,2}}(?:\ \d{{3}}){{1,6}}(?:[.,]\d{{1,6}})?(?![-:/\d])
                      | (?:(?<![\w.])\.)?\d++(?:[.,]\d++|['\u00a0\u2009\u202f]\d{{3}}(?!\d))*+)
            (?:e(?P<power>[-+]?\d\d?)(?![\da-z]))?
          | (?P<han>(?:{_HAN_DIGIT}|十|(?<=之)百)(?:{_HAN_DIGIT}|[十百千万萬亿億]){{0,20}}
                    (?:点{_HAN_DIGIT}{{1,8}})?)
          | (?<![a-z])(?P<words>{_NUMBER_WORD}
                              (?:(?:(?<=hundred)\ and)?[ -]{_NUMBER_WORD}\b){{0,12}})\b )
        (?P<scale>\s?(?:{_BIG_WORD}|bn|mn)\b | [kmbt](?![a-z\d/])
                 | \ ?(?:[百千]万|万亿|[千万萬亿億](?![米克瓦卡])))?
        (?P<percent>\s?(?:%|per\ ?cent\b))?""",
}
SPELT = rf"[十百]|{_HAN_DIGIT}|(?<![a-z])(?:{MONTH}|{_NUMBER_WORD})"
"""A value that is not written in digits alone has one of these words."""
# This cheap first test spares trying every form at every letter.
_CAN_START = rf"(?=[\d\\\[.凌早上中下傍晚今夜]|{SPELT}|(?<![a-z])[a-f]{{1,8}}\d)"
_FIGURE = re.compile(
    f"{_CAN_START}(?:{'|'.join(f'(?P<{name}>{form})' for name, form in _FORMS.items())})",
    re.VERBOSE,
)
_MINUS = re.compile(
    # A hyphen after a word, a number or its unit only joins them.
    r"(?:(?<![\da-z%°℃℉)-])(?<!\d[度元块米岁天人个万点$€£])-[$€£¥]?|minus |negative |零下 ?|负)\Z"
)
_COMPOUND = re.compile(r".[十百千万亿点零〇]|十[^十]")
_ROUGH_COUNT = re.compile(r"[一二两三四五六七八九]{2}")
"""Two digits in a row, as in 三三两两 or 七八个, give no exact amount."""
MEASURE_WORD = "[个条项件张位名人家班趟行笔本次种天晚间台份套瓶]"
_COUNTS = re.compile(rf"{MEASURE_WORD}|\W|\Z")
_RANGE_END = re.compile(
    rf" ?(?:[-~到至]|to|and) ?[$€£¥]?[\d.,]{{1,12}} ?(?P<scale>{_BIG_WORD}|[万亿%])"
)
_AFTER_LETTERS = re.compile(r"(?<=[a-z_])(?<!\dx)|(?<=[a-z]{2}-)")
_BEFORE_LETTER = re.compile(r"\d+(?![KMBTCF]\b)[A-Z]|[248]K\b|[2-5]g(?![a-z])")
"""These digits begin a name such as 4G. K, M, B and T are scales, and C and F are degrees."""


def read_values(text: str) -> Iterator[Value]:
    """Yields the text's values in order. `100,200` in a row is read both as one and as two."""
    for match in _FIGURE.finditer(fold(text)):
        if match.lastgroup == "number":
            yield from _read_number(match, text)
        elif match.lastgroup == "time":
            yield _read_time(match)
        elif match.lastgroup == "discount":
            yield _read_discount(match)
        elif match.lastgroup != "noise":
            yield Value(*match.span(), dates=_read_dates(match))


def _read_dates(match: re.Match[str]) -> tuple[Date, ...]:
    if match["han_date"]:
        parts = match.group("year", "month", "day")
        return (Date(*(read_chinese(part).digits if part else None for part in parts)),)
    numbers = [int(each) for each in re.findall(r"\d+", match[0])]
    year = next((each for each in numbers if each > 31), None)
    rest = [each for each in numbers if each != year]
    if match["slashed"]:
        return Date(year, rest[0], rest[1]), Date(year, rest[1], rest[0])
    if name := re.search(MONTH, match[0]):
        rest.insert(0, _MONTHS.index(name[0][:3]) + 1)
    return (Date(year, rest[0], rest[1] if rest[1:] else None),)


def _read_time(match: re.Match[str]) -> Value:
    hour = read_chinese(match["hour"]).digits
    written = match["minute"] or match["dotted"] or match["han_minute"] or "0"
    minute = {"半": 30, "一刻": 15, "三刻": 45}.get(written) or read_chinese(written).digits
    period = match["period"]
    if match["half"] == "a" or period in ("凌晨", "早上", "早晨", "上午"):
        hours = [hour % 12]
    elif match["half"] == "p" or (period in ("下午", "傍晚", "晚上", "今晚") and hour != 12):
        hours = [hour % 12 + 12]
    elif hour > 12 or match["hour"].startswith("0"):
        hours = [hour]
    else:
        hours = [hour, hour + 12]
    may_be_points = match[0].endswith("点") and not period  # 15点 is also "15 points".
    return Value(
        *match.span(),
        numbers=(Quantity(hour),) if may_be_points else (),
        minutes=tuple(each % 24 * 60 + minute for each in hours),
    )


def _read_discount(match: re.Match[str]) -> Value:
    """八折 means that 80% is paid, which is also said as 20% off."""
    tenths = read_chinese(re.sub("[.点折 ]", "", match[0])).digits
    paid = tenths * 10 if tenths < 10 else tenths
    readings = (Quantity(each, power) for each in (paid, 100 - paid) for power in (0, -2))
    return Value(*match.span(), numbers=tuple(readings), unit="percent")


def _read_number(match: re.Match[str], original: str) -> Iterator[Value]:
    text, (start, end) = match.string, match.span()
    unit = "percent" if match["percent"] or match["han_percent"] else unit_at(text, start, end)
    # A small spelt number is an amount in "two hours", but not in "one minute" or "the next two
    # days", which is counted from dates and not quoted.
    has_unit = unit not in (None, "day")
    if digits := match["digits"]:
        if (number := read_digits(digits)) is None:
            whole = Value(*match.span("digits"), code=digits)
            yield from _read_cells(match) if "," in digits else [whole]
            return
        if not unit and (
            _AFTER_LETTERS.match(text, start) or _BEFORE_LETTER.match(original, start)
        ):
            unit = "name"
        incidental = unit == "name" and len(digits) == 1
    elif words := match["words"]:
        number = read_english(words)
        is_small = number.digits <= 10 and not (has_unit and number.digits != 1)
        incidental = words in SCALES or is_small
    else:
        numeral = match["han"] or match["mixed"]
        number = read_chinese(numeral)
        is_year = len(numeral) == 4 and text.startswith("年", end)
        is_exact = "零" in numeral or not _ROUGH_COUNT.match(numeral)
        has_unit = has_unit or text.startswith("度", end)
        is_amount = _COMPOUND.search(numeral) or (has_unit and number.digits != 1)
        incidental = not (is_year or (is_exact and is_amount))
        if incidental and not (unit or _COUNTS.match(text, end)):
            return  # It is part of a word, such as 一些 or 十分.
    yield Value(
        start,
        end,
        numbers=_scaled(number, match, unit),
        negative=bool(_MINUS.search(text, max(start - 9, 0), start)),
        unit=unit,
        currency=currency_at(text, start, end) if unit == "money" else None,
        incidental=incidental and unit != "percent",
    )
    if digits and _may_be_cells(match):
        yield from _read_cells(match)


def _scaled(number: Quantity, match: re.Match[str], unit: str | None) -> tuple[Quantity, ...]:
    scale = (match["scale"] or "").strip()
    powers = [int(match["power"] or 0) + SCALES.get(scale, 0)]
    if scale in ("k", "m", "b", "t") and unit != "money":  # 5m may be metres or millions.
        powers.append(0)
    if unit == "percent":
        powers.append(-2)
    elif not scale and (range_end := _RANGE_END.match(match.string, match.end())):
        powers.append(SCALES.get(range_end["scale"], -2))  # It is the 1.2 of "1.2 to 1.5 million".
    return tuple(number.shifted(power) for power in powers)


def _may_be_cells(match: re.Match[str]) -> bool:
    """Whether what reads as one number may be several: `[100,200]`, `a,100,200` or `900 800`."""
    start, digits = match.start("digits"), match["digits"]
    return " " in digits or ("," in digits and match.string[start - 1 : start] in ("[", ","))


def _read_cells(match: re.Match[str]) -> Iterator[Value]:
    for cell in re.compile(r"[^, ]+").finditer(match.string, *match.span("digits")):
        number = read_digits(cell[0])
        yield Value(*cell.span(), (number,)) if number else Value(*cell.span(), code=cell[0])
