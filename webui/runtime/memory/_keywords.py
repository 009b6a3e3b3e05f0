"""The keywords by which a memory is stored and found."""

from webui.base.words import words

_FUNCTION_CHARACTERS = frozenset("的了是我你他她它们在有和吗呢吧啊一个这那不什么也都就很")
"""These characters are too common to count as a match alone."""


def keywords(text: str) -> set[str]:
    """Returns the words, and for unspaced text each character and each pair of neighbours."""
    found: set[str] = set()
    for word in words(text):
        found.update({*word.text, *word.pairs} if word.is_unspaced else {word.text})
    return found - _FUNCTION_CHARACTERS
