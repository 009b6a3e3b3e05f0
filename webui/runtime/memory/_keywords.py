"""The keywords by which a memory is stored and found."""

from webui.base.words import words

_FUNCTION_CHARACTERS = frozenset("的了是我你他她它们在有和吗呢吧啊一个这那不什么也都就很")
"""These characters are too common to count as a match alone."""
_ENDINGS = (("", "s"), ("y", "ies"), *((each, f"{each}es") for each in ("s", "x", "ch", "sh")))


def keywords(text: str) -> set[str]:
    """Returns the words, and for unspaced text each character and each pair of neighbours."""
    found: set[str] = set()
    for word in words(text):
        found.update({*word.text, *word.pairs} if word.is_unspaced else {word.text})
    return found - _FUNCTION_CHARACTERS


def query_keywords(query: str) -> set[str]:
    """Returns the keywords, with each English word in both its singular and its plural."""
    found = keywords(query)
    for word in [each for each in found if each.isascii() and each.isalpha() and len(each) > 2]:
        for singular, plural in _ENDINGS:
            if word.endswith(singular):
                found.add(word.removesuffix(singular) + plural)
            if word.endswith(plural) and len(word) > 3:
                found.add(word.removesuffix(plural) + singular)
    return found
