"""Which summaries an agent reads, and which events each one stands for."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from webui.log import Event

from ...types import Content


class SummaryInForce(NamedTuple):
    first_seq: int
    last_seq: int
    content: Content
    event: Event


def summaries_in_force(events: Sequence[Event], branch: str | None) -> list[SummaryInForce]:
    """In order, without those that lie wholly inside another."""
    found = [
        SummaryInForce(*_covered_range(event, events), compaction.compacted_content, event)
        for event in events
        if (compaction := event.actions.compaction)
        and compaction.compacted_content.text.strip()
        and (
            (details := event.turnscope.summary) is None or details.shared or event.branch == branch
        )
    ]
    in_force: list[SummaryInForce] = []
    for summary in sorted(found, key=lambda s: (s.first_seq, -s.last_seq, -s.event.seq)):
        if not in_force or summary.last_seq > in_force[-1].last_seq:
            in_force.append(summary)
    return in_force


def _covered_range(summary: Event, events: Sequence[Event]) -> tuple[int, int]:
    if details := summary.turnscope.summary:
        return details.first_seq, details.last_seq
    # A program appended this one itself, in ADK's way, so there are only times to go by.
    compaction = summary.actions.compaction
    assert compaction is not None
    earlier = [event for event in events if event.seq < summary.seq]
    start = bisect_left(earlier, compaction.start_timestamp, key=lambda event: event.timestamp)
    end = bisect_right(earlier, compaction.end_timestamp, key=lambda event: event.timestamp)
    return (earlier[start].seq, earlier[end - 1].seq) if start < end else (summary.seq, summary.seq)
