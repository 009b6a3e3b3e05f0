"""Units and currencies: how they are spelt, what a field's name implies, and how they convert."""

import re
from collections.abc import Iterator

# Spellings that could mean two things (m, in, pounds, 分) are left out: no unit matches any unit.
_SPELLINGS = {
    "money": r"[$€£¥]|usd|eur|gbp|rmb|cny|dollars?|euros?|yuan|[美欧日]?元|块|英镑",
    "percent": r"%|per ?cent",
    "celsius": r"° ?c|℃|摄氏度|degrees c(?:elsius)?",
    "fahrenheit": r"° ?f|℉|华氏度|degrees f(?:ahrenheit)?",
    "km_per_hour": r"km/h|kph|kilomet(?:er|re)s (?:per|an) hour|公里[/每]小时",
    "miles_per_hour": r"mph|miles (?:per|an) hour",
    "metres_per_second": r"m/s|met(?:er|re)s per second|米[/每]秒",
    "km": r"km|kilomet(?:er|re)s?|公里|千米",
    "mile": r"miles?|英里",
    "metre": r"met(?:er|re)s?|米",
    "cm": r"cm|centimet(?:er|re)s?|厘米",
    "mm": r"mm|millimet(?:er|re)s?|毫米",
    "inch": r"inch(?:es)?|in(?=[),.])|英寸",
    "foot": r"ft|feet|foot|英尺",
    "kg": r"kg|kilograms?|公斤|千克",
    "gram": r"grams?|克",
    "millisecond": r"ms|milliseconds?|毫秒",
    "second": r"secs?|seconds|秒",
    "minute": r"mins?|minutes?|分钟",
    "hour": r"hrs?|hours?|个?小时",
    "day": r"days?|天",
    "year": r"years?|岁",
    "megabyte": r"mb|megabytes?",
    "gigabyte": r"gb|gigabytes?",
    "terabyte": r"tb|terabytes?",
    "hertz": r"hz|hertz|赫兹",
    "megahertz": r"mhz",
    "gigahertz": r"ghz",
    "megapixel": r"mp|megapixels?",
    "milliamp_hour": r"mah|毫安时?",
    "watt": r"watts?|瓦",
}
_UNIT = re.compile(
    rf"[\s-]?(?:{'|'.join(f'(?P<{name}>{each})' for name, each in _SPELLINGS.items())})(?![a-z])"
)
MONEY_WORD = re.compile(
    r"price|cost|fare|fee|amount|total|balance|revenue|sales|salary|nightly|ly_rate|(?<![a-z_])rate\b"
    r"|价|费|额"
)
_CURRENCY = re.compile(
    # A word counts only after a number, since the Euro Hotel may charge dollars.
    r"(?P<dollar>\$(?![a-z{(])|(?<![a-z])(?:usd|cad|aud|hkd|sgd|nzd)(?![a-z])|\d ?dollars?\b|美元)"
    r"|(?P<euro>€|\\u20ac|(?<![a-z])eur(?![a-z])|\d ?euros?\b|欧元)"
    r"|(?P<pound>£|(?<![a-z])gbp(?![a-z])|英镑)"
    r"|(?P<yuan_or_yen>¥|(?<![a-z])(?:rmb|cny|jpy)(?![a-z])|\d ?(?:yuan\b|元)|人民币|日元)"
)
_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥]|(?<![a-z\d])(?<!\d )(?:usd|eur|gbp|rmb|cny)) ?-?\Z")

_FIELD_ENDINGS = {
    "metre": r"_m|met(?:er|re)s|distance",
    "km": r"_km",
    "millisecond": r"_ms|millis",
    "second": r"_s|_secs?|seconds|duration",
    "minute": r"_mins?|minutes|duration",
    "gram": r"_g|grams",
    "byte": r"bytes|size",
    "cent": r"cents|amount(?:_\w+)?|_fen|total_fee",
    "celsius": r"_c|celsius|temp(?:erature)?(?:_min|_max)?|high|low|[气高低]温|温度",
    "fahrenheit": r"_f|fahrenheit",
    "percent": r"percent(?:age)?|pct|change(?:_\w+)?|growth|[涨跌]幅",
    "count": r"(?:^|_)(?:seats|qty|quantity|count|stock|id|age|zip)|余票|库存|数量",
}
_SIZES: list[dict[str, float]] = [
    {"metre": 1, "km": 1000, "cm": 0.01, "mm": 0.001}
    | {"mile": 1609.344, "foot": 0.3048, "inch": 0.0254},
    {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400},
    {"gram": 1, "kg": 1000},
    {"km_per_hour": 1, "metres_per_second": 3.6, "miles_per_hour": 1.609344},
    {"byte": 1, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
    {"byte": 1, "megabyte": 2**20, "gigabyte": 2**30, "terabyte": 2**40},
    {"cent": 1, "money": 100},
]
"""Each table gives the sizes of the units of one kind."""


def unit_at(text: str, start: int, end: int) -> str | None:
    """The unit of the number at this span of a folded text, if it is one that we know."""
    if _currency_before(text, start):
        return "money"
    match = _UNIT.match(text, end)
    return match.lastgroup if match else None


def currency_at(text: str, start: int, end: int) -> str | None:
    after = text[end : end + 9].lstrip()
    match = _CURRENCY.match(_currency_before(text, start) or after) or _CURRENCY.match(f"0{after}")
    return match.lastgroup if match else None


def _currency_before(text: str, start: int) -> str:
    match = _CURRENCY_BEFORE.search(text, max(start - 5, 0), start)
    # In "5 € 7 €", the first sign belongs to the 5.
    is_taken = match and re.search(r"\d ?\Z", text[max(match.start() - 2, 0) : match.start()])
    return match[0] if match and not (is_taken and match[0].endswith(" ")) else ""


def currencies_in(text: str) -> set[str | None]:
    return {match.lastgroup for match in _CURRENCY.finditer(text)}


def without_units(text: str) -> str:
    return _CURRENCY.sub("", _UNIT.sub("", text))


def units_of_field(name: str) -> list[str]:
    """The units that a bare number may be in, going by the name of its field."""
    return [unit for unit, ending in _FIELD_ENDINGS.items() if re.search(rf"(?:{ending})\Z", name)]


def conversions_to(unit: str) -> Iterator[tuple[str, float, float]]:
    """Yields each other unit of the kind, with the factor and offset that convert from it."""
    if unit == "fahrenheit":
        yield "celsius", 1.8, 32
    elif unit == "celsius":
        yield "fahrenheit", 1 / 1.8, -32 / 1.8
    for sizes in (each for each in _SIZES if unit in each):
        yield from ((other, sizes[other] / sizes[unit], 0) for other in sizes if other != unit)
