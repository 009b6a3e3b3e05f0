"""Second looks at a figure: excuses for one that is missing, and doubts about one that is found."""

import re
from collections.abc import Sequence
from dataclasses import replace

from .claims import Claim, Grounds, Term
from .figures import Mention, fold
from .numerals import Quantity
from .probes import places
from .prose import sentence_at
from .sources import Hit, Passage, Wanted, figures_in, is_echo, mentions_at
from .units import MONEY_WORD

_LATEST = 20
_LARGE = 4000
"""In a shorter result, a reader can see for themselves what a figure matched."""

_ENDING = re.compile(
    r"(?:end(?:ing|s)(?: in| with)?|last (?:four|4)(?: digits)?(?: are)?|尾号[为是]?"
    r"|[后末][四4]位[为是]?|[*x•]{3}|\.\.\.|…)[ :：*-]{0,4}\Z"
)
_PHONE_NUMBER = re.compile(r"(?:\+\d{1,3}[ -]?)?\(?\d{2,4}\)?[ -]\d{3,4}[ -]\d{4}(?!\d)")
_FIELD = re.compile(r"""(\w+)["']: ?["']?-?\Z""")
_FELL = re.compile(
    r"(?:down|fell|drop|declin|decreas|loss|lost|discount|跌|降|减|亏)[^\d\n]{0,16}\Z"
)
_DEDUCTION = re.compile(
    r"discount|refund|credit|certificate|gift|coupon|voucher|paid|优惠|抵|折|退"
)
_STOCK_AFTER = re.compile(r" (?:[a-z]+ ){0,3}?(?:left|remain(?:ing)?|in stock)\b")
_HAN_STOCK = re.compile(
    r"(?:剩下?|剩余|余票|库存[为有]?).[个张件间位席台瓶本份套]|[还仅只]有.[张件间席台瓶本份套]"
)
_ORDINAL = ("st", "nd", "rd", "th")
_NOUN = re.compile(r" ([a-z]{3,}?)e?s\b")
_THEIR_OWN = re.compile(r"\byour?\b|[您你]")
_A_WISH = re.compile(r"budget|under|within|below|limit|up to|less than|\bnot?\b|预算|以[内下]|不")
_QUESTION = re.compile(r"[?？吗]|是不是|对吧")
_PRICE_FIELD = re.compile(rf"(?:{MONEY_WORD.pattern})[^\d\n,]{{0,12}}\Z")


def excuse_or_explain(claim: Claim, grounds: Grounds) -> None:
    """For a figure that no source has as it is written."""
    mention, everything = claim.mention, grounds.observed + grounds.given
    if ending := _ending(claim):
        for passage in everything:
            for at in places(rf"{ending}(?!\d)", passage.text):
                return claim.accept(Hit(passage, Mention(at, at + len(ending))))
    if mention.dates:
        # The year may be in another source. And a result is about the day that it was asked for.
        calls = [
            Passage(str(each.args), "argument", each.seq)
            for each in (grounds.observed + grounds.failures)[:_LATEST]
            if each.args and each.kind == "observation"
        ]
        if hit := claim.find(everything) or claim.find(calls):
            return claim.accept(hit)
    if (hit := claim.find(grounds.observed, loosely=True)) and (misfit := claim.misfit(hit)):
        field = _FIELD.search(hit.before(30)) if misfit == "wrong_column" else None
        lead = f"{field[1]}: " if field else "-" * hit.mention.negative
        return claim.refuse(misfit, *([Term(lead)] if lead else []), _quoted(hit))
    if mention.negative:
        unsigned = Wanted(replace(mention, negative=False), claim.answer)
        if hit := unsigned.find(everything):
            deducted = mention.unit == "money" and _DEDUCTION.search(claim.sentence)
            if deducted or _FELL.search(hit.before(30)):
                return claim.accept(hit)
            return claim.refuse("wrong_sign", _quoted(hit))
    return None


def _ending(claim: Claim) -> str | None:
    """Digits that may end a longer number: a card's last four, a phone's without its country."""
    if not claim.written.isdecimal():
        return None
    start, end = claim.mention.start, claim.mention.end
    for phone in _PHONE_NUMBER.finditer(claim.answer, max(start - 20, 0), end + 20):
        if phone.start() <= start < phone.end():
            return re.sub(r"\D", "", phone[0])
    return claim.written if claim.follows(_ENDING) else None


def is_price(hit: Hit) -> bool:
    unit = hit.mention.unit
    return unit == "money" or (not unit and _PRICE_FIELD.search(hit.before(30)) is not None)


def rival_count(claim: Claim, grounds: Grounds) -> Hit | None:
    """A result's count of what a small spelt number counts. Without one, it is no claim."""
    text, (start, end) = claim.answer, (claim.mention.start, claim.mention.end)
    if not claim.mention.numbers or claim.written[0].isdigit() or claim.written[-2:] in _ORDINAL:
        return None
    stock = _STOCK_AFTER.match(text, end) or _HAN_STOCK.search(text, max(start - 2, 0), end + 1)
    noun = _NOUN.match(text, end)
    names = [noun[1]] if noun else []
    names += (
        ["left", "remain", "stock", "availab", "count", "quantity", "余", "库存"] if stock else []
    )
    if not names:
        return None
    word = f"(?i:{'|'.join(names)})"
    counted = rf"""(?<=[\s"':：=一-鿿])\d{{1,6}}(?=\ {word})|{word}[^\d\s,\[{{]{{0,14}}\ ?\d"""
    for passage in (grounds.fresh or grounds.earlier)[:_LATEST]:
        for match in re.finditer(counted, passage.text[: _LARGE * 5]):
            is_field = match[0].isdecimal() or re.search(r"[:：=一-鿿]", match[0])
            for mention in mentions_at(passage.text, match.end() - 1) if is_field else ():
                if mention.numbers and not mention.unit:
                    return Hit(passage, mention)
        if stock and (few := figures_in(passage, most=3)):
            return next((each for each in few if each.mention.numbers and not is_echo(each)), None)
    return None


def check_users_figures(claims: Sequence[Claim], grounds: Grounds) -> None:
    """Refuses a figure that only the user gave, when the answer passes over the tool's own."""
    for claim in claims:
        if not (claim.hit and claim.hit.passage.kind == "user" and (kind := _kind(claim.mention))):
            continue
        said = claim.hit.passage.text
        asked = said[slice(*sentence_at(said, claim.hit.mention.start, claim.hit.mention.end))]
        if _A_WISH.search(claim.clause) or _A_WISH.search(fold(asked)) or len(said) > _LARGE:
            continue
        if _THEIR_OWN.search(claim.clause) and not _QUESTION.search(asked):
            continue
        if any(
            each.standing in ("found", "computed") and _kind(each.mention) == kind
            for each in claims
        ):
            continue
        latest = grounds.fresh[:_LATEST] or grounds.earlier[: bool(_QUESTION.search(asked))]
        if claim.find([Passage(str(each.args)) for each in latest]):
            continue  # The tool was told this figure, and did not object.
        for passage in latest:
            hits = [each for each in figures_in(passage, most=12) or () if not is_echo(each)]
            for hit in hits:
                bare = hit.mention.numbers and not hit.mention.unit and kind != "time"
                priced = kind == "money" and is_price(hit)
                if _kind(hit.mention) == kind or (bare and (priced or len(hits) == 1)):
                    claim.refuse("contradicted", _quoted(hit))


def _kind(mention: Mention) -> str | None:
    """What a figure measures, if that shows."""
    return "time" if mention.minutes else None if mention.unit == "name" else mention.unit


def is_common(claim: Claim) -> bool:
    """Whether the result that holds the figure would have backed its neighbours too."""
    if not (claim.hit and claim.mention.numbers and len(claim.hit.passage.text) > _LARGE):
        return False
    digits, exponent = claim.mention.numbers[0]
    neighbours = (Quantity(abs(digits + step), exponent) for step in (1, -1, 3, -3))
    return claim.mention.unit != "name" and all(
        Wanted(replace(claim.mention, numbers=(each,), end=claim.mention.start), claim.answer).find(
            [claim.hit.passage]
        )
        for each in neighbours
    )


def _quoted(hit: Hit) -> Term:
    """With its currency's sign, or the code that follows it."""
    text, end = hit.passage.text, hit.mention.end
    sign = re.search(r"[$€£¥]\Z", hit.before(1))
    code = re.compile(r" ?(?:[A-Z]{3}\b|[€$£]|[美欧日]?元|euros?|dollars?)").match(text, end)
    return Term(f"{sign[0] if sign else ''}{hit.text}{code[0] if code else ''}", hit.source)
