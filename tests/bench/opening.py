"""From following a link to a long session until its last answer is painted."""

from functools import partial

from .conversation import last_answer
from .product import Turnscope
from .report import faster, repeat
from .tab import rest

_SHORT, _LONG = 8, 5000
_COUNTED = """document.querySelector("[data-testid=verdict]")
    && document.querySelector("[data-testid=count-empty]") && performance.now() / 1000"""


def measure(bench):
    painted, counted = zip(*bench.on_both(_openings), strict=True)
    return [
        faster(f"Open a session of {_LONG:,} events", *painted, times=20),
        faster("Until its last verdict and its counts show", counted[0]),
    ]


def _openings(bench, product):
    with product.serving():
        short, long = product.new_session(_SHORT), product.new_session(_LONG)
    return zip(*repeat(partial(_trial, bench, product, short, long)), strict=True)


def _trial(bench, product, short, long):
    """Each trial has a new server, which has served a page but has never read the long session."""
    with product.serving(), bench.tab(product) as tab:
        tab.open(short, until=last_answer(_SHORT))
        rest()
        painted = tab.open(long, until=last_answer(_LONG))
        if not isinstance(product, Turnscope):
            return painted, None
        return painted, tab.page.wait_for_function(_COUNTED).json_value()
