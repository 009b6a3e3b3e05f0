"""The time axis that all the rows of a turn share."""

import math
from bisect import bisect_right

from webui.insights.steps import span_of
from webui.log import Entry, Event, TurnEnded, TurnStarted


class TimeAxis:
    """It runs from the turn's first work to its last, without the waits for the user.

    A watched program's start-up, and the wait for a further step of it, are thereby left out.
    """

    def __init__(self) -> None:
        self._began, self._ended = math.inf, -math.inf
        self._cuts = [(0, 0.0)]
        """From each of these entries on, so many seconds of waiting have been cut out."""
        self._waits_since: float | None = None
        self._closed_at = math.inf

    def add(self, entry: Entry) -> None:
        if isinstance(entry, TurnEnded):
            self._closed_at = entry.seq
            self._waits_since = None if entry.outcome == "answered" else entry.timestamp
        elif isinstance(entry, TurnStarted):
            if self._waits_since is not None:
                waited = max(entry.timestamp - self._waits_since, 0)
                self._cuts.append((entry.seq, self._cuts[-1][1] + waited))
            self._closed_at = math.inf
        elif entry.seq < self._closed_at:
            began, ended = (at - self._cuts[-1][1] for at in span_of(entry))
            if began < ended or not (isinstance(entry, Event) and entry.author == "user"):
                self._began, self._ended = min(self._began, began), max(self._ended, ended)

    def bar(self, seq: int, began: float, ended: float) -> tuple[float, float] | None:
        """The left edge and the width in hundredths, or None for what comes after the turn."""
        length = self._ended - self._began
        if length <= 0 or seq > self._closed_at:
            return None
        cut = self._cuts[bisect_right(self._cuts, (seq, math.inf)) - 1][1]
        left, right = (min(max((at - cut - self._began) / length, 0), 1) for at in (began, ended))
        return round(min(left, 0.98) * 100, 1), round((right - left) * 100, 1)
