"""Notices that a value belongs to another row, column or call than the one that the answer names.

This is a guess from names, so it only keeps a figure from being found there, and never makes it
different.
"""

import re

from .claims import Claim
from .passages import Hit, Sources
from .prose import fold
from .tables import is_json

_REACH = 2000
_LATEST_CALLS = 20
_RECORD = re.compile(r"\{[^{}\[\]]*\}|\([^()\[\]]*\)")
_LINE = re.compile(r".+")
_STRING = re.compile(r"""(["'])(.*?)\1( ?:)?""")
_NAME = re.compile(r"(?=.*[^\W\d]).{2,40}")
_RELATES_ROWS = re.compile(
    r"respectively|\b(?:than|instead|versus|vs|compared|replac\w+|from|same)\b|分别|[比换]|相同|→"
)
_HIGH = re.compile(r"(?<![a-z])(?:high(?:s|est)?|max(?:imum)?)(?![a-z])|最[高大]|高温")
_LOW = re.compile(r"(?<![a-z])(?:low(?:s|est)?|min(?:imum)?)(?![a-z])|最[低小]|低温")
_LABEL = re.compile(
    rf"(?:{_HIGH.pattern}|{_LOW.pattern})"
    r"(?: (?:temp\w*|price|of|is|was|near|around|will be)|[气温度价为是约])*[ :：*$€£¥-]{0,4}\Z"
)


def is_from_opposite_column(claim: Claim, hit: Hit) -> bool:
    """Whether the answer gives a low as the high, or a high as the low."""
    label = claim.follows(_LABEL)
    said = [bool(label and each.search(label[0])) for each in (_HIGH, _LOW)]
    return sum(said) == 1 and said == [not each.search(hit.field) for each in (_HIGH, _LOW)]


def is_from_another_row(claim: Claim, hit: Hit, sources: Sources) -> bool:
    """Whether the figure's clause names a neighbouring row or call, and nothing of the value's."""
    passage = hit.passage
    if passage.kind != "observation" or not claim.value.is_amount:
        return False
    own, others = _names_in_rows(hit)
    own |= _quoted_names(passage.call.text[:_REACH])
    head = fold(passage.text[:_REACH])
    for result in sources.latest("observation", _LATEST_CALLS) if passage.args else ():
        if result.tool == passage.tool:
            asked = _quoted_names(result.call.text[:_REACH])
            others |= {each for each in asked if each not in head}
    clause, sentence = claim.clause, claim.sentence
    return (
        any(_names(clause, each) for each in others - own)
        and not any(_names(clause, word) for each in own for word in each.split())
        and not _RELATES_ROWS.search(sentence)
    )


def _names_in_rows(hit: Hit) -> tuple[set[str], set[str]]:
    """Returns the names in the value's own row, and those in the rows around it."""
    text, delimiter, place = hit.passage.text, hit.passage.delimiter, hit.value.start
    own: set[str] = set()
    others: set[str] = set()
    if delimiter or is_json(text):
        first = max(place - _REACH, text.find("\n") if delimiter else 0)  # Skip a table's header.
        for row in (_LINE if delimiter else _RECORD).finditer(text, first, place + _REACH):
            cells = (each.strip(' "\r') for each in fold(row[0]).split(delimiter))
            names = set(filter(_NAME.fullmatch, cells)) if delimiter else _quoted_names(row[0])
            (own if row.start() <= place < row.end() else others).update(names)
    return (own, others) if own else (own, set())


def _quoted_names(text: str) -> set[str]:
    values = (each[2] for each in _STRING.finditer(fold(text)) if not each[3])
    return set(filter(_NAME.fullmatch, values))


def _names(clause: str, name: str) -> bool:
    return name in clause and bool(re.search(rf"(?<![a-z\d]){re.escape(name)}(?![a-z\d])", clause))
