"""Splits text into words for searching, also where the script has no spaces."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Kana, Chinese characters and Hangul.
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")


class Word(NamedTuple):
    """A word, or a whole run of Chinese, Japanese or Korean characters."""

    text: str
    is_unspaced: bool

    @property
    def pairs(self) -> list[str]:
        """Each pair of neighbouring characters. In an unspaced run, these stand in for words."""
        return list(map("".join, pairwise(self.text)))


def fold(text: str) -> str:
    """Gives one form to texts that differ only in case, character width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(text: str) -> list[Word]:
    return [Word(match[0], bool(match[1])) for match in _WORD.finditer(fold(text))]
