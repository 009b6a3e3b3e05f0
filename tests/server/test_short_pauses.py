import gc
from types import SimpleNamespace

import pytest

from webui.patches import short_pauses


@pytest.fixture
def usual():
    thresholds = gc.get_threshold()
    yield thresholds
    gc.set_threshold(*thresholds)


def test_only_a_long_full_collection_of_a_growing_heap_puts_off_the_next(usual, monkeypatch):
    process = SimpleNamespace(seconds=0, blocks=0)
    process.thread_time = lambda: process.seconds
    process.getallocatedblocks = lambda: process.blocks
    monkeypatch.setattr(short_pauses, "time", process)
    monkeypatch.setattr(short_pauses, "sys", process)
    hear = short_pauses.FullCollections()

    def collect(generation, seconds, growth):
        hear("start", {"generation": generation})
        process.seconds += seconds
        process.blocks += growth
        hear("stop", {"generation": generation})
        return gc.get_threshold()

    assert collect(1, seconds=1, growth=10**6) == usual
    assert collect(2, seconds=0.01, growth=10**6) == usual
    assert collect(2, seconds=1, growth=10**6) == (*usual[:2], 500)
    assert collect(2, seconds=1, growth=0) == usual
