"""Translates the sentences of errors and notices, which are raised and stored in English.

`sentences.json` maps each English sentence or phrase, with `{}` for its values, to the page's
language. What matches none of them, such as a provider's own words, stays as it is.
"""

import re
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
_SEARCHED = 6000
"""The page shows no more characters of a message than this."""
_TELLING_LENGTH = 18
"""A sentence with fewer fixed characters might also be a provider's."""


@dataclass(frozen=True, slots=True)
class _Sentence:
    opening: str
    """Its first character, or "" if it begins with a value."""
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
    while place < min(len(text), _SEARCHED):
        if found := _find(text, place, is_quoting):
            sentence, match = found
            if pieces and pieces[-1].endswith(", "):
                pieces[-1] = pieces[-1].removesuffix(", ") + "，"
            pieces.append(_filled(sentence, match))
            place, is_quoting = match.end(), sentence.quotes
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
    return "".join(pieces) + text[place:]


def _punctuation(text: str, place: int) -> tuple[str, int]:
    """The mark that follows a phrase, in its full-width form, and the place after it."""
    gap = _BREAK.match(text, place)
    return (_FULL_WIDTH.get(gap[0].rstrip(), gap[0]), gap.end()) if gap else ("", place)


@cache
def _beginning_with(opening: str, of: Language) -> list[_Sentence]:
    return [each for each in _sentences(of) if opening.startswith(each.opening)]


def _find(text: str, place: int, is_quoting: bool) -> tuple[_Sentence, re.Match[str]] | None:
    for sentence in _beginning_with(text[place], language()):
        if (sentence.is_telling or not is_quoting) and (
            match := sentence.pattern.match(text, place)
        ):
            return sentence, match
    return None


def _filled(sentence: _Sentence, match: re.Match[str]) -> str:
    values, order = [*map(_phrase, match.groups()), ""], count()
    filled = VALUE.sub(lambda each: values[int(each[1] or next(order))], sentence.wording)
    for phrase in set(values) - {*match.groups(), ""}:  # Chinese has no spaces between its words.
        if not phrase[0].isascii():
            filled = filled.replace(f" {phrase}", phrase)
        filled = filled.replace(f"{phrase} ", phrase)
    return filled


def _phrase(value: str) -> str:
    """A value may itself be one of our phrases, as in "The model gave a blank reply"."""
    for sentence in _beginning_with(value[:1], language()) if not value.endswith(".") else ():
        if match := sentence.pattern.fullmatch(value):
            return _filled(sentence, match)
    return value


@cache
def _sentences(of: Language) -> list[_Sentence]:
    """The sentences with the most fixed characters come first."""
    entries = {
        key.removeprefix("sentences."): str(wording)
        for key, wording in catalogue(of).items()
        if key.startswith("sentences.")
    }
    sentences = []
    for english in sorted(entries, key=lambda each: -len(VALUE.sub("", each))):
        quotes = english.endswith(": {}")
        first, *others = VALUE.split(english.removesuffix("{}") if quotes else english)[::2]
        pattern = re.escape(first)
        for index, fixed in enumerate(others):
            pattern += (_ANY_VALUE if first or index else _FIRST_VALUE) + re.escape(fixed)
        if not quotes:
            pattern += r"(?:\s+|$)" if english.endswith((".", "?")) else _PHRASE_END
        is_telling = len(VALUE.sub("", english)) >= _TELLING_LENGTH
        wording = entries[english]
        sentences.append(_Sentence(first[:1], re.compile(pattern), wording, is_telling, quotes))
    return sentences
