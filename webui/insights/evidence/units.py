"""The unit beside a number, so that 5 km in a source does not back 5 hours in an answer."""

import re

# Spellings that could mean two things (m, in, pounds, 分) are left out: no unit matches any unit.
_SPELLINGS = {
    "money": r"[$€£¥]|usd|eur|gbp|rmb|cny|dollars?|euros?|yuan|[美欧日]?元|块|英镑",
    "percent": r"%|per ?cent",
    "celsius": r"° ?c|℃|摄氏度",
    "fahrenheit": r"° ?f|℉|华氏度",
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
    r"price|cost|fare|fee|amount|total|balance|revenue|sales|salary|nightly|(?<![a-z_])rate\b"
    r"|价|费|额"
)
_CURRENCY = re.compile(
    r"(?P<dollar>\$|(?<![a-z])(?:usd|cad|aud|hkd|sgd|nzd|dollars?)(?![a-z])|美元)"
    r"|(?P<euro>€|\\u20ac|(?<![a-z])(?:eur|euros?)(?![a-z])|欧元)"
    r"|(?P<pound>£|(?<![a-z])gbp(?![a-z])|英镑)"
    r"|(?P<yuan_or_yen>¥|(?<![a-z])(?:rmb|cny|yuan|jpy)(?![a-z])|人民币|日元)"
)
_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥]|(?<![a-z\d])(?<!\d )(?:usd|eur|gbp|rmb|cny) ?)\Z")


def unit_of(text: str, start: int, end: int) -> str | None:
    """The unit of the number at this span of a lower-case text, if it is one that we know."""
    if _CURRENCY_BEFORE.search(text, max(start - 4, 0), start):
        return "money"
    match = _UNIT.match(text, end)
    return match.lastgroup if match else None


def currency_of(text: str, start: int, end: int) -> str | None:
    """The currency written beside an amount. A bare 元 is said of any, so it names none."""
    before = _CURRENCY_BEFORE.search(text, max(start - 4, 0), start)
    match = _CURRENCY.match(before[0]) if before else _CURRENCY.match(text[end : end + 9].lstrip())
    return match.lastgroup if match else None


def currencies_in(text: str) -> set[str | None]:
    return {match.lastgroup for match in _CURRENCY.finditer(text)}
