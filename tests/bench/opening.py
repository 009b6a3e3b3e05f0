"""From following a link to a long session until its last answer is painted."""

from functools import partial
from typing import NamedTuple

from .conversation import EVENTS_A_TURN, last_answer
from .product import Released, Turnscope
from .report import faster, growth, repeat, seconds
from .tab import rest

_SHORT = 8
_COUNTED = """document.querySelector("[data-testid=verdict]")
    && document.querySelector("[data-testid=count-empty]") && performance.now() / 1000"""
_ALL_COUNTED = f'document.querySelector("[data-testid=count-unverified]") && {_COUNTED}'
_JUDGED = '!document.querySelector("[data-testid=reading]") && performance.now() / 1000'


class Trial(NamedTuple):
    painted: float
    counted: float | None = None
    judged: float | None = None


def measure(bench):
    long = bench.on_both(partial(_openings, events=5000))
    longer = bench.on_ours(partial(_openings, events=50_000))
    indexed = bench.on_ours(partial(_indexed_openings, events=50_000))
    released = bench.on_released(partial(_openings, events=50_000))
    painted = [[trial.painted for trial in each] for each in (longer, *long)]

    def sooner(work, trials):
        times = ([trial.counted for trial in each] for each in (trials, released))
        line = faster(work, *times, times=10)
        line.theirs += f" at {Released.commit}"
        return line

    return [
        faster("Open a session of 5,000 events", *painted[1:], times=20),
        growth("Open 50,000 events", *painted[:2], show=seconds, of="that of 5,000", most=2),
        sooner("Until the last verdict and the counts show, at 50,000 events", longer),
        sooner("Until unverified answers are counted too, once the index has the session", indexed),
        faster("The same, before it has", [trial.judged for trial in longer]),
    ]


def _openings(bench, product, events):
    with product.serving():
        short, long = product.new_session(_SHORT), product.new_session(events)
    return repeat(partial(_trial, bench, product, short, long, events, _COUNTED))


def _indexed_openings(bench, product, events):
    """As for a session that grew while a page was open: the index follows its turns."""
    with product.serving(), bench.tab(product) as tab:
        short, long = product.new_session(_SHORT), product.new_session(events)
        tab.page.goto(f"{product.link()}&view=overview")
        turns = f"{(_SHORT + events) // EVENTS_A_TURN:,}"
        tab.page.get_by_test_id("total-turn").filter(has_text=turns).wait_for()
        rest()
    return repeat(partial(_trial, bench, product, short, long, events, _ALL_COUNTED))


def _trial(bench, product, short, long, events, is_counted):
    """On a new server, which has served a page but has never read the long session."""
    with product.serving(), bench.tab(product) as tab:
        tab.open(short, until=last_answer(_SHORT))
        rest()
        painted = tab.open(long, until=last_answer(events))
        if not isinstance(product, Turnscope):
            return Trial(painted)
        counted = tab.page.wait_for_function(is_counted).json_value()
        return Trial(painted, counted, tab.page.wait_for_function(_JUDGED).json_value())
