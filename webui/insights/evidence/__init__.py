"""Traces the figures of an answer to the texts that they came from."""

from collections.abc import Callable, Sequence

from .arithmetic import follow_arithmetic
from .claims import Claim, Figure, Grounds, Span, Term
from .conversions import follow_conversions
from .doubts import check_users_figures, excuse_or_explain, is_common, rival_count
from .figures import Mention, find_mentions, fold
from .prose import WORD, find_names, only_prose
from .rows import check_rows
from .sources import Passage, Source, Wanted

__all__ = ["Evidence", "Figure", "Passage", "Source", "Span", "unsupported_figures"]


def check_figures(
    answer: str, grounds: Grounds, shown: Callable[[], Sequence[Claim]] = tuple
) -> list[Claim]:
    """Each figure of the answer, checked. `shown` gives those of the answers before it."""
    text = fold(only_prose(answer))
    claims: list[Claim] = []
    for mention in find_mentions(text):
        if claims and mention.start < claims[-1].mention.end:
            continue  # The cells of what also reads as one number.
        claim = Claim(mention, text, answer[mention.start : mention.end])
        rival = rival_count(claim, grounds) if mention.incidental else None
        if mention.incidental and not rival:
            continue
        claims.append(claim)
        if hit := claim.find(grounds.fresh):
            claim.accept(hit)
        elif rival and rival.passage in grounds.fresh and not claim.find(grounds.given[:1]):
            claim.refuse("wrong_count", Term(rival.text, rival.source))
        elif hit := (
            claim.find(grounds.earlier) or claim.find(grounds.given) or claim.find(grounds.failures)
        ):
            claim.accept(hit)
        else:
            excuse_or_explain(claim, grounds)
    check_rows(claims, grounds)
    follow_conversions(claims, grounds)
    follow_arithmetic(claims, grounds, shown)
    check_users_figures(claims, grounds)
    for claim in claims:
        if claim.standing == "found" and is_common(claim):
            claim.standing = "common"
    return claims


def trace_figures(answer: str, passages: Sequence[Passage]) -> list[Figure]:
    return [each.figure for each in check_figures(answer, Grounds(list(passages), [], [], []))]


def unsupported_figures(answer: str, sources: list[str]) -> list[str]:
    """The figures of the answer that the sources do not back, as the answer writes them."""
    figures = trace_figures(answer, [Passage(source) for source in sources])
    return [figure.text for figure in figures if figure.source is None]


class Evidence:
    """Says whether some passages hold a figure or a word."""

    def __init__(self, passages: Sequence[Passage] = ()) -> None:
        self.passages = list(passages)
        self._words: set[str] | None = None

    def find(self, mention: Mention, text: str) -> Source | None:
        hit = Wanted(mention, text).find(self.passages)
        return hit.source if hit else None

    def has_word(self, word: str) -> bool:
        if self._words is None:
            self._words = {w for each in self.passages for w in WORD.findall(each.text.lower())}
        return word in self._words


def unknown_names(answer: str, evidence: Evidence) -> list[Span]:
    """The text's capitalised names of which no word is in the evidence."""
    names = (Span(answer[start:end], start, end) for start, end in find_names(only_prose(answer)))
    return [
        name for name in names if not any(map(evidence.has_word, WORD.findall(name.text.lower())))
    ]
