"""A reply of 2,000 chunks at 500 a second: how far the screen falls behind, and Stop."""

import re
import statistics
import time
from itertools import pairwise
from typing import NamedTuple

from tests.support.provider import Reply

from .report import Line, faster, repeat, seconds

CHUNKS, DELAY = 2000, 1 / 500
WORDS = [f"w{number:04}" for number in range(CHUNKS)]
LONGEST_PAUSE, LONGEST_STOP = 0.25, 0.5

_BLOCK = 50
_SHAPES = [("```python\n", "\n", "\n```"), ("", " ", ""), ("- ", "\n- ", ""), ("", " ", "")]
"""What opens a block, parts its lines and closes it."""


class Trial(NamedTuple):
    lag: float
    longest_pause: float


def measure(bench):
    trials = bench.on_both(_streams)
    lags = [[trial.lag for trial in each] for each in trials]
    pauses = [[trial.longest_pause for trial in each] for each in trials]
    stops = bench.on_ours(_stops)
    return [
        faster("Lag after 2,000 chunks at 500 a second", *lags, times=300),
        _within("Longest pause in that text", LONGEST_PAUSE, *pauses),
        _within("Stop in mid-stream, until it is shown", LONGEST_STOP, stops),
    ]


def _within(work, limit, ours, theirs=None):
    met = statistics.median(ours) <= limit
    return Line(work, seconds(ours), seconds(theirs) if theirs else "", "", f"≤ {limit} s", met)


def _chunks():
    """Markdown: code, paragraphs and lists, a word a chunk."""
    for number, word in enumerate(WORDS):
        opening, line_break, closing = _SHAPES[number // _BLOCK % len(_SHAPES)]
        place = number % _BLOCK
        before = opening if place == 0 else line_break if place % 10 == 0 else " "
        yield before + word + (f"{closing}\n\n" if place == _BLOCK - 1 else "")


def start_reply(bench, tab):
    """Gives a list that will hold the moment at which the model began."""
    began = []

    def respond(_):
        began.append(time.time())
        return Reply(list(_chunks()), delay=DELAY)

    bench.model.respond = respond
    tab.send("Write at length.")
    return began


def _streams(bench, product):
    def trial():
        with bench.tab(product) as tab:
            tab.open()
            tab.watch_for(WORDS[-1])
            began = start_reply(bench, tab)
            painted = tab.painted()
            assert re.findall(r"w\d{4}", tab.chat_text()) == WORDS, "The text is not whole."
            moments = [*began, *(each for each in tab.changes() if each > began[0])]
            pause = max(later - earlier for earlier, later in pairwise(moments))
            return Trial(painted - (began[0] + CHUNKS * DELAY), pause)

    with product.serving():
        return repeat(trial)


def _stops(bench, product):
    def trial():
        with bench.tab(product) as tab:
            tab.open()
            start_reply(bench, tab)
            tab.page.get_by_test_id("chat").get_by_text(WORDS[CHUNKS // 4]).wait_for()
            tab.watch_for("Stopped")
            tab.page.get_by_test_id("stop").click()
            took = tab.painted() - tab.acted()
            kept = re.findall(r"w\d{4}", tab.chat_text())
            assert CHUNKS // 4 < len(kept) < CHUNKS and kept == WORDS[: len(kept)]
            return took

    with product.serving():
        return repeat(trial, most=3)
