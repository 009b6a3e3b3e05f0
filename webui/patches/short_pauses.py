"""Tunes the interpreter, so that long work in one thread does not hold up a server's requests."""

import gc
import sys
import time

_SWITCH_SECONDS = 0.0005
"""Beside a busy thread, a request waits this long dozens of times. Python's own is ten times it."""
_LONG_COLLECTION_SECONDS = 0.08
_SPACED_OUT = 500
"""Middle-aged collections between two full ones: some four million objects, or three long logs."""


class FullCollections:
    """Spaces them out while they take long, as with a long log in memory: each stops every thread.

    Python makes one whenever the heap has grown by a quarter, so reading such a log brings many.
    Spacing them out at all times would let closed pages pile up.
    """

    def __init__(self) -> None:
        self._young, self._middle, self._usual = gc.get_threshold()
        self._began = 0.0

    def __call__(self, phase: str, collection: dict[str, int]) -> None:
        if collection["generation"] < 2:
            return
        if phase == "start":
            self._began = time.thread_time()
        else:
            is_long = time.thread_time() - self._began > _LONG_COLLECTION_SECONDS
            gc.set_threshold(self._young, self._middle, _SPACED_OUT if is_long else self._usual)


def keep_pauses_short() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.callbacks.append(FullCollections())
