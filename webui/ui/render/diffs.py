"""The difference between two texts, as HTML."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from markupsafe import Markup

from webui.base.text import shared_length

from .i18n import t

_WORD = re.compile(r"[A-Za-z0-9_À-ɏЀ-ӿ]+|\s+|.")
_MAX_PIECES = 4_000
"""Matching is quadratic. Past this many differing words or lines, they count as all changed."""
_CONTEXT_LINES = 3


@lru_cache(maxsize=32)
def diff(old: str, new: str) -> Markup:
    """Word by word; in Chinese, character by character."""
    html = Markup().join(
        _wrap(tag, "".join(words)) for tag, words in _runs(_WORD.findall(old), _WORD.findall(new))
    )
    return Markup('<div class="diff">{}</div>').format(html)


def line_diff(old: str, new: str) -> Markup:
    blocks: list[Markup] = []
    for tag, lines in _runs(old.splitlines(), new.splitlines()):
        folded = len(lines) - 2 * _CONTEXT_LINES
        if tag or folded < 2:
            blocks.append(_wrap(tag or "div", "\n".join(lines) + "\n"))
            continue
        blocks += (
            _wrap("div", "\n".join(lines[:_CONTEXT_LINES])),
            Markup('<div class="folded">{}</div>').format(t("common.same_lines", count=folded)),
            _wrap("div", "\n".join(lines[-_CONTEXT_LINES:])),
        )
    return Markup('<div class="diff lines">{}</div>').format(Markup().join(blocks))


def _wrap(tag: str, text: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(tag or "span", text)


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Stretches that are the same (""), removed ("del") or added ("ins")."""
    start = shared_length(old, new)
    end = shared_length(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    runs = [("", old[:start])]
    if max(len(before), len(after)) > _MAX_PIECES:
        runs += ("del", before), ("ins", after)
    else:
        for change, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
            same = change == "equal"
            runs += [("", before[i:j])] if same else [("del", before[i:j]), ("ins", after[k:m])]
    runs.append(("", old[len(old) - end :]))
    return (run for run in runs if run[1])
