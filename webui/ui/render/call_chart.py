"""A bar chart with a column for each model call, in plain HTML."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from webui.insights.calls import Call

from .templates import render

_COLUMNS = 40
"""As many as stay wide enough to click. A longer session is shown a page at a time."""


@dataclass(frozen=True, slots=True)
class ChartColumn:
    call: Call
    title: str
    parts: dict[str, int]
    """Tokens by CSS class, from the bottom up."""


def calls_on_page(calls: Sequence[Call], selected: int | None) -> range:
    """The indexes of the latest calls, or of the page that holds the selection."""
    end = len(calls)
    if selected is not None:
        later = max(end - 1 - bisect_left(calls, selected, key=lambda call: call.seq), 0)
        end -= later // _COLUMNS * _COLUMNS
    return range(max(end - _COLUMNS, 0), end)


def call_chart(
    calls: Sequence[Call], shown: range, columns: list[ChartColumn], threshold: int | None = None
) -> Markup:
    top = max(1, threshold or 0, *(sum(column.parts.values()) for column in columns))
    return render(
        "explain/chart.html",
        columns=columns,
        top=top,
        threshold=threshold,
        shown=shown,
        total=len(calls),
        earlier=calls[shown.start - 1] if shown.start else None,
        later=calls[shown.stop] if shown.stop < len(calls) else None,
    )
