"""Reads an answer as prose: which parts state nothing, and where sentences and clauses end."""

import re
from collections.abc import Iterator

_NOT_PROSE = re.compile(
    r"""^[ ]{0,12}(?P<fence>```|~~~)(?![^\n]*(?P=fence))(?s:.*?)(?:^[ ]{0,12}(?P=fence)|\Z)
    | `[^`\n]+`
    | https?://[!-'*-;=?-~]+
    | \[\^?\d\d?(?:,[ ]?\d\d?){0,9}\]                                      # a citation
    | ^[ \t>#*_-]{0,16}\d{1,3}(?:[.)][*_]{0,2}[ ](?=\S)|[、）]|\.(?=[一-鿿]))
    | \b(?i:step|option|choice|alternative|day|plan|leg|segment)[ ]\#?\d\d?\b(?![.,:]\d|[ ]?[%°])
    | (?<![\d/])24/7(?![\d/]) | 7[x×*]24
    | (?<=\.\d)(?:/|[ ]out[ ]of[ ])(?:5|10)\b(?![./]\d)                      # a rating's scale
    | (?<![\d.,$€£¥])\d                                                   # it counts its own list
        (?=[ ](?:\w+[ ])?(?:tips|ways|things|suggestions|ideas)\b|[ ]?[点条个]建议)
    | (?:步骤|方案|选项)[ ]?\d\d?(?![\d.元%]) | 第[ ]?\d\d?[ ]?[步天个种项点段]
    | (?:^|(?<=[\s:：;；，。]))[(（]\d[)）](?=[ ]?\w)""",
    re.VERBOSE | re.MULTILINE,
)

_TABLE = re.compile(r"^\|[-:| ]{3,200}\n(?:\|.*\n?)+", re.MULTILINE)
_ROW_NUMBER = re.compile(r"^\| {0,8}(\d{1,3}) {0,8}\|", re.MULTILINE)
_LABEL = re.compile(
    r"^[ \t>#*_-]{0,16}([^\W\d][^\d\n:：]{0,24}?)(\d\d?)(?=[*_]{0,2}(?:[:：](?!\d)| \())", re.M
)
_SENTENCE_END = re.compile(r"\n|[。！？]|[.!?](?=\s|\Z)")
_CLAUSE_END = re.compile(
    rf"{_SENTENCE_END.pattern}|[，；、;]|,(?!\d| [12]\d{{3}})| (?:and|but|while|or) "
)
_REACH = 300
"""How far from a figure its sentence is followed."""

_FOLDED = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ０１２３４５６７８９．％−–’￥＋＝",
    "abcdefghijklmnopqrstuvwxyz0123456789.%--'¥+=",
)
_ESCAPED_SPACE = re.compile(r"\\[ntr]")


def fold(text: str) -> str:
    """The text in lower case, with ordinary digits and spaces. Every character keeps its place."""
    folded = text.lower() if text.isascii() else text.translate(_FOLDED)
    return _ESCAPED_SPACE.sub(" \n", folded) if "\\" in folded else folded


def only_prose(text: str) -> str:
    """The text with code, addresses, citations and list numbers blanked, each in its place."""
    text = _TABLE.sub(_without_row_numbers, _NOT_PROSE.sub(_blank, text))
    return _without_counting_labels(text) if ":" in text or "：" in text else text


def sentence_at(text: str, start: int, end: int) -> str:
    return text[slice(*_stretch(_SENTENCE_END, text, start, end))]


def clause_at(text: str, start: int, end: int) -> str:
    return text[slice(*_stretch(_CLAUSE_END, text, start, end))]


def sentences(text: str) -> Iterator[str]:
    return _pieces(_SENTENCE_END, text)


def clauses(text: str) -> Iterator[str]:
    return _pieces(_CLAUSE_END, text)


def _pieces(boundary: re.Pattern[str], text: str) -> Iterator[str]:
    """Splits the text, leaving each piece the mark that ends it."""
    start = 0
    for stop in boundary.finditer(text):
        yield text[start : stop.end()]
        start = stop.end()
    yield text[start:]


def _stretch(boundary: re.Pattern[str], text: str, start: int, end: int) -> tuple[int, int]:
    first = max(start - _REACH, 0)
    for stop in boundary.finditer(text, first, start + 1):
        if stop.end() <= start:
            first = stop.end()
    last = boundary.search(text, end, end + _REACH)
    return first, last.end() if last else min(end + _REACH, len(text))


def _without_counting_labels(text: str) -> str:
    """Lines that begin "Gift card 1:" and "Gift card 2:" are a list."""
    counted: dict[str, int] = {}
    if sum(1 for _ in _LABEL.finditer(text)) < 2:
        return text

    def blank_next(label: re.Match[str]) -> str:
        if int(label[2]) not in (1, counted.get(label[1], 0) + 1):
            return label[0]
        counted[label[1]] = int(label[2])
        return label[0][: -len(label[2])] + " " * len(label[2])

    return _LABEL.sub(blank_next, text)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_row_numbers(table: re.Match[str]) -> str:
    """A first column that counts 1, 2, 3 is a list's numbers."""
    numbers = [int(each) for each in _ROW_NUMBER.findall(table[0])]
    counts = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return _ROW_NUMBER.sub(_blank, table[0]) if counts else table[0]
