"""Why a result's number is not the answer's figure, although their digits agree."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from .figures import Mention

Misfit = Literal["wrong_currency", "wrong_sign", "wrong_column"]


class Setting(NamedTuple):
    mention: Mention
    lead: str
    """The folded text just before it."""


def _field(names: str) -> re.Pattern[str]:
    return re.compile(rf"""["'_](?:{names})["']: ?["']?-?\Z""")


_RISE = re.compile(
    r"(?:\b(?:rose|up|gained|grew|increased|climbed)(?: by)?|涨幅?[了为]?|[增升][长加]?了?)"
    r"[ *]{0,3}\Z|(?<![\d%)] )(?<![\d%)])\+\Z"
)
_NO_AMOUNT = _field("seats|qty|quantity|count|stock|id|age|zip|余票|库存|数量")
_IS = r"(?:气?温度?| temperature)?(?: of| is|为|是)?[ :：*-]{0,5}\Z"
_OPPOSITES = [
    (re.compile(rf"(?:\bhigh|最高){_IS}"), _field("low|min|最低(?:气?温度?)?")),
    (re.compile(rf"(?:\blow|最低){_IS}"), _field("high|max|最高(?:气?温度?)?")),
]
"""What an answer calls a figure, and the fields that it then cannot come from."""


def misfit(said: Setting, found: Setting, currencies: Collection[str | None]) -> Misfit | None:
    """`currencies` are those that the result names anywhere."""
    figure, number = said.mention, found.mention
    possible = [number.currency] if number.currency else currencies
    if figure.currency and possible and figure.currency not in possible:
        return "wrong_currency"
    if number.negative and figure.unit == "percent" and _RISE.search(said.lead):
        return "wrong_sign"
    if figure.unit == "money" and not number.unit and _NO_AMOUNT.search(found.lead):
        return "wrong_column"
    if any(word.search(said.lead) and field.search(found.lead) for word, field in _OPPOSITES):
        return "wrong_column"
    return None
