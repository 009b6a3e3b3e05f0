"""Decides whether an answer holds a text, whatever typography either one uses."""

import re
import unicodedata

import regex

from webui.insights.evidence import states_figure

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ′´", "'")
    | dict.fromkeys("“”„‟″«»「」『』", '"')
    | dict.fromkeys("‐‑‒–—―−﹘", "-")
)
_COMMA_BETWEEN_FIGURES = re.compile(r"(?<=\d)，(?=\d)(?!\d{3}(?!\d))")
"""A Chinese comma has no space after it, so its narrow form would join two figures into one."""

_NUMERAL = "[零一二两三四五六七八九十百千万亿]"
_STARTS = (
    # Each pair is how a text begins, and what must then not come before it.
    (r"\d", r"(?<!\d)(?<!\d[.,:])(?<!\s\.)(?<![\s(:是为]-)(?<!^-)"),
    (rf"{_NUMERAL}(?:{_NUMERAL}|$)", rf"(?<!{_NUMERAL})"),
)
_SCALE = r" ?(?:[百千万亿](?![米克瓦卡分])|(?:hundred|thousand|[mb]illion|trillion)\b)|k\b"
_ENDS = (
    # Each pair is how it ends, and what must then not follow. Zeros after a point change nothing.
    (r"\d$", rf"(?:[.:]00?(?!\d))?+(?!\d|[.,:]\d|{_SCALE})"),
    (rf"(?:^|{_NUMERAL}){_NUMERAL}$", rf"(?!{_NUMERAL})"),
)


def holds(answer: str, text: str) -> bool:
    """Ignores case, typography and the amount of white space. 12 is not found in 1200.

    A text that is only a date, a time or an amount is found in any spelling.
    """
    wanted = _folded(text)
    before = next((guard for start, guard in _STARTS if re.match(start, wanted)), "")
    after = next((guard for end, guard in _ENDS if re.search(end, wanted)), "")
    if re.search(before + re.escape(wanted) + after, _folded(answer)):
        return True
    return states_figure(plain_typography(answer), plain_typography(text))


def plain_typography(text: str) -> str:
    """Folds Unicode forms, widths, quotes and hyphens, and drops invisible characters."""
    text = _COMMA_BETWEEN_FIGURES.sub(", ", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS))


def _folded(text: str) -> str:
    return " ".join(plain_typography(text).casefold().split())
