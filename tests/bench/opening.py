"""From following a link to a long session until its last answer is painted."""

from functools import partial
from typing import NamedTuple

from .conversation import last_answer
from .product import Released, Turnscope
from .report import faster, growth, repeat, seconds
from .tab import rest

_SHORT = 8
_COUNTED = """document.querySelector("[data-testid=verdict]")
    && document.querySelector("[data-testid=count-empty]") && performance.now() / 1000"""
_JUDGED = '!document.querySelector("[data-testid=reading]") && performance.now() / 1000'


class Trial(NamedTuple):
    painted: float
    counted: float | None = None
    judged: float | None = None


def measure(bench):
    long = bench.on_both(partial(_openings, events=5000))
    longer = bench.on_ours(partial(_openings, events=50_000))
    released = bench.on_released(partial(_openings, events=50_000))
    painted = [[trial.painted for trial in each] for each in (longer, *long)]
    sooner = faster(
        "Until the last verdict and the counts show, at 50,000 events",
        *([trial.counted for trial in each] for each in (longer, released)),
        times=10,
    )
    sooner.theirs += f" at {Released.commit}"
    return [
        faster("Open a session of 5,000 events", *painted[1:], times=20),
        growth("Open 50,000 events", *painted[:2], show=seconds, of="that of 5,000", most=2),
        sooner,
        faster("Until unverified answers are counted too", [trial.judged for trial in longer]),
    ]


def _openings(bench, product, events):
    def trial():
        # A new server, which has served a page but has never read the long session.
        with product.serving(), bench.tab(product) as tab:
            tab.open(short, until=last_answer(_SHORT))
            rest()
            painted = tab.open(long, until=last_answer(events))
            if not isinstance(product, Turnscope):
                return Trial(painted)
            counted = tab.page.wait_for_function(_COUNTED).json_value()
            return Trial(painted, counted, tab.page.wait_for_function(_JUDGED).json_value())

    with product.serving():
        short, long = product.new_session(_SHORT), product.new_session(events)
    return repeat(trial)
