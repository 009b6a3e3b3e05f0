"""Finds the numbers, dates and times in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .numerals import ENGLISH, SCALES, Quantity, read_chinese, read_digits, read_english
from .units import currency_of, unit_of


class Date(NamedTuple):
    year: int | None
    month: int | None
    day: int | None


@dataclass(slots=True)
class Mention:
    """A figure in a text, with each way in which it can be read."""

    start: int
    end: int
    numbers: tuple[Quantity, ...] = ()
    dates: tuple[Date, ...] = ()
    minutes: tuple[int, ...] = ()
    """A time of day, counted from midnight."""
    code: str | None = None
    """Digits that have no value, such as a version."""
    unit: str | None = None
    negative: bool = False
    incidental: bool = False
    """Too often a figure of speech or part of a name to be a claim: `one`, `MP3`, `一些`."""
    currency: str | None = None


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
NUMBER_WORD = f"(?:{_BIG_WORD}|{'|'.join(sorted(ENGLISH, key=len, reverse=True))})"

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
    "number": rf"""(?P<han_percent>百分之)?
        (?: (?P<mixed>\d{{1,4}}[万亿]\d{{1,4}}[千万]?(?!\.?\d))
          | (?P<digits>[1-9]\d{{0,2}}(?:\ \d{{3}}){{1,6}}(?:[.,]\d{{1,6}})?(?![-:/\d])
                      | (?:(?<![\w.])\.)?\d++(?:[.,]\d++|['\u00a0\u2009\u202f]\d{{3}}(?!\d))*+)
            (?:e(?P<power>[-+]?\d\d?)(?![\da-z]))?
          | (?P<han>(?:{_HAN_DIGIT}|十|(?<=之)百)(?:{_HAN_DIGIT}|[十百千万萬亿億]){{0,20}}
                    (?:点{_HAN_DIGIT}{{1,8}})?)
          | (?<![a-z])(?P<words>{NUMBER_WORD}
                               (?:(?:(?<=hundred)\ and)?[ -]{NUMBER_WORD}\b){{0,12}})\b )
        (?P<scale>\s?(?:{_BIG_WORD}|bn|mn)\b | [kmbt](?![a-z\d/])
                 | \ ?(?:[百千]万|万亿|[千万萬亿億](?![米克瓦卡])))?
        (?P<percent>\s?(?:%|per\ ?cent\b))?""",
}
# A cheap first test, which spares trying every form at every letter.
_CAN_START = (
    rf"(?=[\d\\\[.十百凌早上中下傍晚今夜]|{_HAN_DIGIT}"
    rf"|(?<![a-z])(?:{MONTH}|{NUMBER_WORD}|[a-f]{{1,8}}\d))"
)
_FIGURE = re.compile(
    f"{_CAN_START}(?:{'|'.join(f'(?P<{name}>{form})' for name, form in _FORMS.items())})",
    re.VERBOSE,
)
_FOLDED = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ０１２３４５６７８９．％−’￥",
    "abcdefghijklmnopqrstuvwxyz0123456789.%-'¥",
)
_ESCAPED_SPACE = re.compile(r"\\[ntr]")
_NEGATIVE = re.compile(
    r"(?:(?<![\da-z%°℃℉€$£)-])(?<!\d[度元块米岁天人个万点])-[$€£¥]?|minus |零下 ?|负)\Z"
)
"""A hyphen after a number, or after its unit, makes a range."""
_COMPOUND = re.compile(r".[十百千万亿点零〇]|十[^十]")
_IDIOM = re.compile(r"^[一二两三四五六七八九]{2}")
"""Two digits in a row, as in 三三两两 or 七八个, give no exact amount."""
_RANGE_END = re.compile(
    rf" ?(?:[-–~到至]|to|and) ?[$€£¥]?[\d.,]{{1,12}} ?(?P<scale>{_BIG_WORD}|[万亿%])"
)
_IN_NAME = re.compile(r"(?<!\d)(?<!usd|eur|gbp|rmb|cny)(?<=[a-z_])|(?<=[a-z]{2}-)")


def fold(text: str) -> str:
    """The text in lower case, with ordinary digits and spaces. Every character keeps its place."""
    folded = text.lower() if text.isascii() else text.translate(_FOLDED)
    return _ESCAPED_SPACE.sub(" \n", folded) if "\\" in folded else folded


def find_mentions(text: str, start: int = 0) -> Iterator[Mention]:
    """The figures of a text that has been through `fold`, in order."""
    for match in _FIGURE.finditer(text, start):
        if match.lastgroup == "number":
            yield from _read_number(match)
        elif match.lastgroup == "time":
            yield _read_time(match)
        elif match.lastgroup != "noise":
            yield Mention(*match.span(), dates=_read_dates(match))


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


def _read_time(match: re.Match[str]) -> Mention:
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
    mention = Mention(*match.span(), minutes=tuple(each % 24 * 60 + minute for each in hours))
    if match[0].endswith("点") and not period:  # 15点 may also be 15 points.
        mention.numbers = (Quantity(hour),)
    return mention


def _read_number(match: re.Match[str]) -> Iterator[Mention]:
    text, (start, end) = match.string, match.span()
    percent = bool(match["percent"] or match["han_percent"])
    unit = "percent" if percent else unit_of(text, start, end)
    if digits := match["digits"]:
        values = read_digits(digits)
        if not values and "," in digits:
            yield from _read_cells(match)
            return
        if not values:
            yield Mention(*match.span("digits"), code=digits)
            return
        if not unit and _IN_NAME.match(text, start):
            unit = "name"
        incidental = unit == "name" and len(digits) == 1
    elif match["words"]:
        values = [read_english(match["words"])]
        incidental = match["words"] in SCALES or (
            values[0].digits <= 10 and not _measures(values, unit)
        )
    else:
        numeral = match["han"] or match["mixed"]
        values = [read_chinese(numeral)]
        amount = _COMPOUND.search(numeral) or _measures(values, unit)
        incidental = bool(_IDIOM.search(numeral) and "零" not in numeral) or not amount
        if len(numeral) == 4 and text.startswith("年", end):
            incidental = False
    yield Mention(
        start,
        end,
        numbers=_scaled(values, match, percent),
        unit=unit,
        negative=bool(_NEGATIVE.search(text, max(start - 6, 0), start)),
        incidental=incidental and not percent,
        currency=currency_of(text, start, end) if unit == "money" else None,
    )
    if digits and _may_be_cells(match):
        yield from _read_cells(match, incidental=True)


def _measures(values: list[Quantity], unit: str | None) -> bool:
    """Whether a small spelt number is an amount, unlike "one minute", "two options" or 一块儿.

    Days are left out: "the next five days" is counted from dates, not quoted.
    """
    return values[0].digits != 1 and unit not in (None, "day")


def _scaled(values: list[Quantity], match: re.Match[str], percent: bool) -> tuple[Quantity, ...]:
    scale = (match["scale"] or "").strip()
    places = [int(match["power"] or 0) + SCALES.get(scale, 0)]
    if scale in ("k", "m", "b", "t"):  # 5m is as likely to be metres as millions.
        places.append(0)
    if percent:
        places.append(-2)
    elif not scale and (range_end := _RANGE_END.match(match.string, match.end())):
        places.append(SCALES.get(range_end["scale"], -2))  # The 1.2 of "1.2 to 1.5 million".
    return tuple(value.shifted(each) for each in places for value in values)


def _may_be_cells(match: re.Match[str]) -> bool:
    """Whether what reads as one number may be several: `[100,200]`, a CSV row, `900 800`."""
    start, end = match.span("digits")
    edges = match.string[max(start - 1, 0) : start], match.string[end : end + 1]
    in_row = edges[0] in ("[", ",") or (edges[0] in ("", "\n") and edges[1] in ",\r\n")
    return " " in match["digits"] or ("," in match["digits"] and in_row)


def _read_cells(match: re.Match[str], *, incidental: bool = False) -> Iterator[Mention]:
    for cell in re.compile(r"[^, ]+").finditer(match.string, *match.span("digits")):
        values = tuple(read_digits(cell[0]))
        code = None if values else cell[0]
        yield Mention(*cell.span(), numbers=values, code=code, incidental=incidental)
