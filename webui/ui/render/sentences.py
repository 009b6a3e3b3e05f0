"""Translates the sentences of errors and notices, which are raised and stored in English.

`sentences.json` maps each English sentence or phrase, with `{}` for its values, to the page's
language. What matches none of them, such as a provider's own words, stays as it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

from .i18n import Language, catalogue, language

VALUE = re.compile(r"\{(\w*)\}")

_ANY_VALUE = r"([^\n]{0,400}?)"
_FIRST_VALUE = r"((?:(?![.:] )[^\n]){1,200}?)"
"""A value that opens a sentence must not take in the sentence before it."""
_PHRASE_END = r"(?=[.:,](?:\s|$)| \(|\)|$)"
_BREAK = re.compile(r"[.:,?!。](?:\s+|$)|\)[.:]?\s*| \(|\n+")
_FULL_WIDTH = {".": "。", ":": "：", ",": "，", " (": "（", ")": "）", "):": "）：", ").": "）。"}
_TELLING_LENGTH = 18
"""A sentence with fewer fixed characters might also be a provider's."""


@dataclass(frozen=True, slots=True)
class _Sentence:
    pattern: re.Pattern[str]
    wording: str
    is_telling: bool
    quotes: bool
    """Whether somebody else's words follow it, after a colon."""


def translated(text: str) -> str:
    """Once others' words have begun, only the sentences that are clearly ours are translated."""
    if not _sentences(language()):
        return text
    pieces, place, is_quoting = list[str](), 0, False
    while place < len(text):
        found = next(
            (each for each in _matches(text, place) if each[0].is_telling or not is_quoting), None
        )
        if found:
            sentence, match = found
            if pieces and pieces[-1].endswith(", "):
                pieces[-1] = pieces[-1].removesuffix(", ") + "，"
            pieces.append(_filled(sentence, match))
            place, is_quoting = match.end(), sentence.quotes or is_quoting
            if not (sentence.quotes or match[0].endswith((".", "?", " "))):
                mark, place = _punctuation(text, place)
                pieces.append(mark)
                is_quoting = is_quoting or mark.endswith("：")
        else:
            gap = _BREAK.search(text, place)
            end = gap.end() if gap else len(text)
            if pieces[-1:] == ["（"] and gap:  # Such as "HTTP 429", in our brackets.
                mark, end = _punctuation(text, gap.start())
                pieces.append(text[place : gap.start()] + mark)
            else:
                pieces.append(text[place:end])
            is_quoting = is_quoting or pieces[-1].endswith((". ", "\n", "："))
            place = end
    return "".join(pieces)


def _punctuation(text: str, place: int) -> tuple[str, int]:
    """The mark that follows a phrase, in its full-width form, and the place after it."""
    gap = _BREAK.match(text, place)
    return (_FULL_WIDTH.get(gap[0].rstrip(), gap[0]), gap.end()) if gap else ("", place)


def _matches(text: str, place: int) -> Iterator[tuple[_Sentence, re.Match[str]]]:
    by_opening = _sentences(language())
    for sentence in [*by_opening.get(text[place : place + 2], ()), *by_opening[""]]:
        if match := sentence.pattern.match(text, place):
            yield sentence, match


def _filled(sentence: _Sentence, match: re.Match[str]) -> str:
    values, order = [*map(_phrase, match.groups()), ""], count()
    return VALUE.sub(lambda each: values[int(each[1] or next(order))], sentence.wording)


def _phrase(value: str) -> str:
    """A value may itself be one of our phrases, as in "The model gave a blank reply"."""
    for sentence, match in _matches(value, 0):
        if match.end() == len(value) and not value.endswith("."):
            return _filled(sentence, match)
    return value


@cache
def _sentences(of: Language) -> dict[str, list[_Sentence]]:
    """The sentences by their first two characters, or by "" if a value is among those."""
    entries = {
        key.removeprefix("sentences."): str(wording)
        for key, wording in catalogue(of).items()
        if key.startswith("sentences.")
    }
    by_opening = defaultdict(list)
    for english in sorted(entries, key=lambda each: -len(VALUE.sub("", each))):
        quotes = english.endswith(": {}")
        first, *others = VALUE.split(english.removesuffix("{}") if quotes else english)[::2]
        pattern = re.escape(first)
        for index, fixed in enumerate(others):
            pattern += (_ANY_VALUE if first or index else _FIRST_VALUE) + re.escape(fixed)
        if not quotes:
            pattern += r"(?:\s+|$)" if english.endswith((".", "?")) else _PHRASE_END
        is_telling = bool(first) and len(VALUE.sub("", english)) >= _TELLING_LENGTH
        sentence = _Sentence(re.compile(pattern), entries[english], is_telling, quotes)
        by_opening[first[:2] if first[1:] else ""].append(sentence)
    return dict(by_opening)
