"""Finds a figure in the sources, or the value that it certainly differs from."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from .claims import Claim
from .figure import Figure, FigureReason, Term
from .passages import Hit, Passage, Sources
from .rows import is_from_another_row, is_from_opposite_column
from .units import MONEY_WORD, currencies_in
from .values import Value

_SEARCHES = [
    (["observation"], False),
    (["user"], False),
    (["observation"], True),
    (["instruction", "state", "tool_failure"], False),
    (["user", "instruction", "state", "tool_failure"], True),
]
"""Each search has its kinds of source, and says whether the figure may be a rounding."""
_MOST_LOOKALIKES = 300
_LATEST_CALLS = 20
_LARGE = 4000
"""In a shorter result, a reader can see for themselves what a figure matched."""
_FEW = 3
"""A result with no more values than this can hardly be about something else."""

_ENDING = re.compile(
    r"(?:end(?:ing|s)(?: in| with)?|last (?:four|4)(?: digits)?(?: are)?|尾号[为是]?"
    r"|[后末][四4]位[为是]?|[*x•]{3}|\.\.\.|…)[ :：*-]{0,4}\Z"
)
_PHONE_NUMBER = re.compile(r"\(?\d{2,4}\)?[ -]\d{3,4}[ -]\d{4}(?!\d)")
_FALLS = re.compile(
    r"\b(?:down\b|f[ae]ll|drop|dip|slip|slid|declin|decreas|reduc|shr[aiu]nk|los[st]|lower|less\b"
    r"|below|under\b|behind|colder|cooler|negative|minus|deficit|debt|ow(?:e|ing)|overdr|due\b"
    r"|in the red|south\b|west\b)|° ?[sw]\b|[跌降减亏少欠]|低了|以下|透支|南纬|西经"
)
"""These words stand for a minus sign: "fell by 3" is -3."""
_OUTGOING = re.compile(
    r"\b(?:discount|off\b|sav|refund|credit|debit|certificate|gift|coupon|voucher|spen[dt]"
    r"|pa(?:y|id)|charg|cost|fee|withdr|deduct|sent|purchas|expens|differen)"
    r"|[扣抵折退付花差]|优惠|支出|消费"
)
"""Such an amount is written with either sign: "Discount: -$20" is 20."""
_SAYS_PLUS = re.compile(
    r"(?:\b(?:rose|up|gained|grew|increased|climbed)(?: by)?|涨幅?[了为]?|[增升][长加]?了?)"
    r"[ *$€£¥]{0,3}\Z|(?<![\d%)] )(?<![\d%)])\+\Z"
)
_DEGREES = re.compile(r" ?(?:[°℃℉度]|degrees|[摄华]氏度|[cf]\b)")
_COMPARES = re.compile(r"\b(?:than|by|warmer|higher|between|range)\b|[比升±]")
_IN_RANGE = re.compile(r"\d\S{0,3} -\Z")
_PLAIN_FIELDS = ("", "value", "result", "data", "output")
_YUAN = re.compile(" ?元")
_BALANCE = re.compile(r"balance|profit|余额|利润")


def find(claim: Claim, sources: Sources) -> Hit | None:
    """Returns the best place where a source has the figure."""
    for kinds, rounded in _SEARCHES:
        for hit in _lookalikes(claim, sources, kinds, rounded=rounded):
            if _agrees(claim, hit, sources):
                return hit
    return _find_date(claim, sources) or _find_ending(claim, sources)


def found(figure: Figure, claim: Claim, hit: Hit) -> Figure:
    reason: FigureReason | None = None
    if hit.passage.kind in ("user", "instruction", "state"):
        reason = "given"
    elif "name" in (claim.value.unit, hit.value.unit):
        reason = "name"
    elif _is_common(claim, hit.passage):
        reason = "common"
    return replace(figure, standing="found", source=hit.source, reason=reason)


def differing(figure: Figure, claim: Claim, sources: Sources) -> Figure:
    """Marks an untraced figure as different if a result has it with the other sign or currency."""
    for rounded in (False, True):
        for hit in _lookalikes(claim, sources, ["observation"], rounded=rounded):
            if not _same_sign(claim, hit) and _sign_matters(claim, hit):
                return replace(figure, standing="different", reason="sign", working=(hit.term,))
            if not (rounded or _same_currency(claim, hit)) and _currency_matters(claim, hit):
                working = (_with_currency(hit),)
                return replace(figure, standing="different", reason="currency", working=working)
    return figure


def _lookalikes(
    claim: Claim, sources: Sources, kinds: list[str], *, rounded: bool
) -> Iterator[Hit]:
    hits = sources.lookup(claim.rounded_ranges if rounded else claim.exact_ranges, kinds)
    alike = (each for each in hits if claim.matches(each.value, rounded=rounded))
    return islice(alike, _MOST_LOOKALIKES)


def _agrees(claim: Claim, hit: Hit, sources: Sources) -> bool:
    if claim.value.unit == "money" and "count" in hit.units:
        return False
    # What a failure only repeats of its own call is the model's guess.
    if hit.passage.kind == "tool_failure" and _find_in(claim, hit.passage.call):
        return False
    return (
        _same_sign(claim, hit)
        and _same_currency(claim, hit)
        and _has_year(claim, hit, sources)
        and not is_from_opposite_column(claim, hit)
        and not is_from_another_row(claim, hit, sources)
    )


def _find_in(claim: Claim, passage: Passage) -> Hit | None:
    for rounded in (False, True):
        for hit in _lookalikes(claim, Sources([passage]), [], rounded=rounded):
            return hit
    return None


def _same_sign(claim: Claim, hit: Hit) -> bool:
    if claim.value.negative == hit.value.negative:
        return True
    if not (claim.value.is_amount and claim.value.amount and hit.value.numbers):
        return True
    # The text that has no minus sign may say it in words.
    unsigned = re.split(r"[\d,]", hit.lead)[-1] if claim.value.negative else claim.clause
    if claim.follows(_SAYS_PLUS):
        return False
    if _FALLS.search(unsigned) or claim.follows(_IN_RANGE):
        return True
    is_signed = claim.precedes(_DEGREES) or _BALANCE.search(hit.field)
    may_be_paid = claim.value.unit in (None, "money", "percent") and not is_signed
    return may_be_paid and bool(_OUTGOING.search(f"{unsigned} {claim.clause}"))


def _sign_matters(claim: Claim, hit: Hit) -> bool:
    """Whether both texts plainly give one signed quantity: a temperature, a change or a balance."""
    is_alone = not hit.value.unit and hit.field in _PLAIN_FIELDS and hit.passage.few_values(_FEW)
    if claim.precedes(_DEGREES):
        has_degrees = _DEGREES.match(hit.passage.text[hit.value.end : hit.value.end + 9].lower())
        is_temperature = is_alone or has_degrees or {"celsius", "fahrenheit"} & {*hit.units}
        return bool(is_temperature) and not _COMPARES.search(claim.clause)
    if claim.follows(_SAYS_PLUS) or (claim.value.negative and claim.value.unit == "percent"):
        is_same = claim.value.unit in hit.units or (is_alone and hit.value.negative)
        return bool(is_same) and not (claim.value.negative and _FALLS.search(claim.clause))
    return bool(_BALANCE.search(claim.clause) and _BALANCE.search(hit.field))


def _same_currency(claim: Claim, hit: Hit) -> bool:
    if not (currency := claim.value.currency):
        return True
    if hit.value.currency or hit.passage.kind != "observation":
        return hit.value.currency in (None, currency)
    return not hit.passage.currencies or currency in hit.passage.currencies


def _currency_matters(claim: Claim, hit: Hit) -> bool:
    """Whether the result has a price in one currency, and the answer is not converting it."""
    named = hit.passage.currencies
    if named == {"dollar"} and claim.precedes(_YUAN):
        return False  # Many Chinese speakers say 元 of their local dollar.
    is_price = hit.value.currency or MONEY_WORD.search(hit.field)
    return bool(is_price) and len(named) == 1 and named.isdisjoint(currencies_in(claim.sentence))


def _with_currency(hit: Hit) -> Term:
    signs = {"dollar": "$", "euro": "€", "pound": "£", "yuan_or_yen": "¥"}
    return Term(f"{signs[str(min(hit.passage.currencies, key=str))]}{hit.term.text}", hit.source)


def _has_year(claim: Claim, hit: Hit, sources: Sources) -> bool:
    """A source's "May 3" backs "May 3, 2024" only if some source has that year."""
    year = claim.value.dates[0].year if claim.value.dates else None
    return (
        not year
        or any(each.year for each in hit.value.dates)
        or any(sources.lookup([(year, year)]))
    )


def _find_date(claim: Claim, sources: Sources) -> Hit | None:
    """Finds a date that a successful call asked for, or that a source gives in separate parts."""
    if not claim.value.dates:
        return None
    for result in sources.latest("observation", _LATEST_CALLS):
        if hit := _find_in(claim, result.call):
            return hit
    year, month, day = claim.value.dates[0]
    for hit in islice(sources.lookup([(year, year)]), _LATEST_CALLS) if year and day else ():
        around = hit.passage.text[max(hit.value.start - 32, 0) : hit.value.end + 32]
        in_fields = rf"month\W+0?{month}\W+day\W+0?{day}\b|day\W+0?{day}\W+month\W+0?{month}\b"
        if not hit.value.dates and re.search(rf"{in_fields}|\b{day}\.? \w+ {year}", around):
            return hit
    return None


def _find_ending(claim: Claim, sources: Sources) -> Hit | None:
    """Finds digits that end a longer number: a card's last four, or a phone number's local part."""
    if not claim.written.isdecimal():
        return None
    phone = claim.inside(_PHONE_NUMBER)
    if not (phone or claim.follows(_ENDING)):
        return None
    digits = re.sub(r"\D", "", phone[0]) if phone else claim.written
    for passage in sources.passages:
        if passage.kind != "tool_failure" and (
            match := re.search(rf"{digits}(?!\d)", passage.text)
        ):
            return Hit(passage, Value(*match.span(), unit="name"))
    return None


def _is_common(claim: Claim, passage: Passage) -> bool:
    """Whether the result that holds the figure would have backed its neighbours too."""
    if not claim.value.is_amount or len(passage.text) <= _LARGE:
        return False
    step = claim.step
    neighbours = (abs(abs(claim.value.amount) + each * step) for each in (1, -1, 3, -3))
    return all(
        any(block.holds([(each - step / 2, each + step / 2)]) for block in passage.blocks)
        for each in neighbours
    )
