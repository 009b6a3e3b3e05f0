"""What the Runner alone costs a turn, on SQLite, with one tool call."""

import json
import subprocess

from .conversation import EVENTS_A_TURN
from .product import PATIENCE
from .report import faster

_FIRST_TURNS, _LATE_TURNS, _WARM_UP = 21, 9, 3


def measure(bench):
    costs = bench.on_both(_costs)
    return [
        faster(f"Runner's cost at turn {turn}", *(each[turn] for each in costs), times=times)
        for turn, times in ((1, 1.5), (500, 15))
    ]


def _costs(bench, product):
    with product.serving():
        new = [product.new_session() for _ in range(_WARM_UP + _FIRST_TURNS)]
        long = product.new_session((499 - _WARM_UP) * EVENTS_A_TURN)
    sessions = [*new, *[long] * (_WARM_UP + _LATE_TURNS)]
    printed = subprocess.check_output(
        [product.python, "-W", "ignore", "timed_turns.py", product.database, *sessions],
        cwd=product.app,
        env=product.env,
        timeout=PATIENCE,
    )
    seconds = json.loads(printed)
    return {1: seconds[_WARM_UP : len(new)], 500: seconds[-_LATE_TURNS:]}
