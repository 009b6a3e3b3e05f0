"""From the command to the first HTTP 200, and the memory of the server that then waits."""

from .report import fraction, megabytes, repeat, seconds
from .tab import rest


def measure(bench):
    launches, idle = zip(*bench.on_both(_launches), strict=True)
    return [
        fraction("Launch to first HTTP 200", *launches, show=seconds, most=0.75),
        fraction("Idle memory", *idle, show=megabytes, most=0.75),
    ]


def _launches(bench, product):
    def trial():
        with product.serving() as took:
            rest()
            return took, product.memory()

    with product.serving():  # The first launch fills the disk's cache.
        pass
    return zip(*repeat(trial), strict=True)
