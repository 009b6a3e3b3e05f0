"""Splits text into keywords, also where the script has no spaces."""

import re
from itertools import pairwise

from webui.log.storage.log import fold

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Kana, Chinese characters, Hangul.
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")

_FUNCTION_CHARACTERS = frozenset("的了是我你他她它们在有和吗呢吧啊一个这那不什么也都就很")
"""Too common to count as a match alone."""


def keywords(text: str) -> set[str]:
    """Words; and of unspaced text, each character and each pair of neighbours."""
    found: set[str] = set()
    for unspaced, word in _RUN.findall(fold(text)):
        found.update([word] if word else set(unspaced) - _FUNCTION_CHARACTERS)
        found.update(map("".join, pairwise(unspaced)))
    return found
