"""Keyword search over a folder of documents, in any script, with no index to keep."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from webui.base.decoding import decode_text
from webui.base.errors import TurnscopeError
from webui.base.words import words

from .web_search import numbered

SUFFIXES = (".md", ".markdown", ".txt", ".rst")

_CHINESE_FILLERS = re.compile("请问|什么时候|什么|多少|怎么样?|如何|哪里|几点|[的了吗呢是]")
_ENGLISH_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a an and are at be by can do does for from how i in is it many me much of on or s "
        "the there to was were what when where which who why with",
    )
)


@dataclass(frozen=True, slots=True)
class _Passage:
    heading: str
    text: str
    terms: frozenset[str]


def local_search(folder: str | Path, *, max_results: int = 3) -> Callable[[str], str]:
    """A tool named `search` over the text and Markdown files in a folder, and below it."""
    root = Path(folder).expanduser().resolve()

    def search(query: str) -> str:
        """Searches the documents by keywords, and returns the best passages."""
        passages = [
            (path, passage)
            for path in _documents(root)
            for passage in _passages(path, path.stat().st_mtime_ns)
        ]
        phrases = _phrases(query)
        wanted = {term for phrase in phrases for term in phrase}
        counts = Counter(term for _, passage in passages for term in passage.terms & wanted)
        # Rare terms tell more, as in BM25.
        weights = {term: math.log(1 + len(passages) / count) for term, count in counts.items()}
        hits = [each for each in passages if _is_relevant(each[1], phrases)]
        hits.sort(key=lambda hit: -math.fsum(weights[term] for term in hit[1].terms & wanted))
        return numbered(
            (passage.heading, path.relative_to(root).as_posix(), passage.text)
            for path, passage in hits[:max_results]
        )

    return search


def _documents(root: Path) -> list[Path]:
    paths = [
        path
        for path in sorted(root.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    if not paths:
        raise TurnscopeError(
            f"There are no documents in {root}.",
            remedy=f"Give local_search a folder of {', '.join(SUFFIXES)} files.",
        )
    return paths


@lru_cache(maxsize=4096)
def _passages(path: Path, modified: int) -> list[_Passage]:
    """The file's paragraphs. `modified` is here so that an edited file is read again."""
    if (document := decode_text(path.read_bytes())) is None:
        raise TurnscopeError(f"{path.name} is not UTF-8 text.", remedy="Save it as UTF-8.")
    return [
        _Passage(heading, text, _terms(f"{title}\n{heading}\n{text}"))
        for title, heading, text in _paragraphs(document, path.stem)
    ]


def _paragraphs(document: str, name: str) -> Iterator[tuple[str, str, str]]:
    """Each paragraph, after the document's title and the nearest heading."""
    title = heading = name
    lines: list[str] = []
    for line in [*map(str.strip, document.splitlines()), ""]:
        marks = re.match(r"(#{1,6})\s+", line)
        if line and not marks:
            lines.append(line)
        elif lines:
            yield title, heading, "\n".join(lines)
            lines = []
        if marks:
            heading = line[marks.end() :]
            title = heading if marks[1] == "#" else title


def _phrases(text: str) -> list[list[str]]:
    """The terms of each word. Chinese has no spaces, so a run of it gives its character pairs."""
    return [
        (word.pairs or [word.text]) if word.is_unspaced else [_stem(word.text)]
        for word in words(_CHINESE_FILLERS.sub(" ", text))
        if word.text not in _ENGLISH_FILLERS
    ]


def _terms(text: str) -> frozenset[str]:
    runs = (word.text for word in words(text) if word.is_unspaced)
    return frozenset(term for phrase in _phrases(text) for term in phrase).union(*runs)


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ies|ing|es|ed|(?<!s)s|e|y)$", "", word)


def _is_relevant(passage: _Passage, phrases: list[list[str]]) -> bool:
    """Whether half the query is there, so that one shared word does not pass for a result."""
    found = total = 0.0
    for terms in phrases:
        covered = {
            place
            for index, term in enumerate(terms)
            if term in passage.terms
            for place in (index, index + 1)
        }
        # A word counts 1, and so do two characters of a run.
        found += len(covered) / 2
        total += (len(terms) + 1) / 2
    return found > 0 and found * 2 >= total
