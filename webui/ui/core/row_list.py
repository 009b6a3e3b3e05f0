"""A list of any length, of which the browser holds only the rows near the screen."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from nicegui import ui
from nicegui.events import GenericEventArguments

from webui.base.paths import STATIC_DIR

from .page import Page
from .topics import Topic

Row = TypeVar("Row")

_WINDOW_PIXELS = 1600
"""The height of the rows that are sent before the browser has said how many it needs."""
_FIRST_CHARS = 200_000
"""The first rows of a list end at this much HTML, so that the page is built quickly."""
_MAX_WINDOW_ROWS = 400


class RowList(ui.element, Generic[Row], component=STATIC_DIR / "js" / "row_list.js"):
    """Rows are HTML with one root element. The list follows new rows until the user scrolls away.

    A key that is a sequence number, or a tuple that starts with one, lets the list scroll to the
    selection. Such keys must ascend. A row is not rendered again while its `stamp` stays the same
    and is not None. A list that is not `of_session` stays put when another session is opened.
    """

    def __init__(
        self,
        page: Page,
        rows: Callable[[], Sequence[Row]],
        render: Callable[[Row], str],
        key: Callable[[Row], Hashable],
        empty: Callable[[], str] = str,
        newest_first: bool = False,
        row_height: int = 40,
        topics: tuple[Topic, ...] = ("log", "mode", "running", "app"),
        stamp: Callable[[Row], object] = lambda _: None,
        of_session: bool = True,
    ) -> None:
        super().__init__()
        self._page, self._rows, self._render, self._key = page, rows, render, key
        self._empty, self._stamp = empty, stamp
        self._count = _WINDOW_PIXELS // row_height
        self._end: int | None = None
        """The index after the window's last row. None while the list follows its end."""
        self._basis: object = None
        """The key of the very first row: when it changes, the indexes mean other rows."""
        self._prepended = 0
        """How many rows have been put before the first. The browser may not know of all yet."""
        self._last_key: Hashable = None
        self._sent: dict[str, str] = {}
        self._rendered: dict[str, tuple[object, str]] = {}
        """Each row of the window, with the stamp that it was rendered at."""
        self._shape: object = None
        self._mounted = False
        self._session, self._of_session = page.session, of_session
        self._to_reveal: Hashable = None
        self.props.update(reversed=newest_first, estimate=row_height, initial=self._patch())
        self.on("window", self._on_window)
        with self:
            page.watch(self.refresh, *topics)
            if of_session:
                page.watch(self.follow, "sent")
            page.watch(self._reveal_selection, "selection")

    def refresh(self) -> None:
        if self._of_session and self._page.session is not self._session:
            self._session = self._page.session
            self.follow()
        else:
            self._send()

    def follow(self) -> None:
        """Goes to the newest row, and stays with it."""
        self._end = None
        self._send(follow=True)

    def reveal(self, key: Hashable) -> None:
        """Scrolls to that row, if there is one."""
        self._to_reveal, rows = key, self._rows()
        index = next((i for i, row in enumerate(rows) if self._key(row) == key), None)
        if index is not None and self._mounted:
            end = len(rows) if self._end is None else self._end
            if not end - self._count <= index < end:
                self._end = index + max(self._count // 2, 1)
            self._send(reveal=str(key))

    def _reveal_selection(self) -> None:
        rows, seq = self._rows(), self._page.selected
        if seq is None or not rows or self._seq(rows[0]) is None:
            return
        index, after = self._span_of(rows, seq)
        end = len(rows) if self._end is None else self._end
        # An event's rows are shown together, since the browser may be aiming at any of them.
        self._count = min(max(self._count, after - index), _MAX_WINDOW_ROWS)
        if not (end - self._count <= index and after <= end):
            self._end = max(index + self._count // 2, after)
        self._send(reveal=str(self._key(rows[index])), seq=seq)

    def _span_of(self, rows: Sequence[Row], seq: int) -> tuple[int, int]:
        """The indexes at which the entry's rows begin and end, or else those of the row before."""
        index = bisect_left(rows, seq, key=lambda row: self._seq(row) or 0)
        if index == len(rows) or self._seq(rows[index]) != seq:
            index = max(index - 1, 0)
        return index, max(bisect_right(rows, seq, key=lambda row: self._seq(row) or 0), index + 1)

    def _seq(self, row: Row) -> int | None:
        return _seq_of(self._key(row))

    def _on_window(self, event: GenericEventArguments) -> None:
        asked = event.args
        self._count = min(int(asked["count"]), _MAX_WINDOW_ROWS)
        if asked.get("mounted"):
            self._mounted = True
            self._forget_sent()
            self._send(answer=True)
            self._reveal_selection()
            if self._to_reveal is not None:
                self.reveal(self._to_reveal)
        else:
            end = asked["end"]
            self._end = None if end is None else end + self._prepended - asked["prepended"]
            self._send(answer=True)

    def _forget_sent(self) -> None:
        self._sent, self._shape = {}, None

    def _send(self, **orders: object) -> None:
        if self._mounted and (patch := {**self._patch(), **orders}):
            self.run_method("patch", patch)

    def _patch(self) -> dict[str, Any]:
        """Returns the update for the browser. A row that it already has is sent as its key
        alone."""
        rows = self._rows()
        end = self._window_end(rows)
        window = self._render_window(rows[max(end - self._count, 0) : end])
        start = end - len(window)
        empty = "" if rows else str(self._empty())
        shape = list(window), start, len(rows), empty
        if window == self._sent and shape == self._shape:
            return {}
        fresh = [(key, None if self._sent.get(key) == row else row) for key, row in window.items()]
        self._sent, self._shape = window, shape
        place = {"start": start, "total": len(rows), "prepended": self._prepended}
        return {"rows": fresh, "empty": empty, **place}

    def _render_window(self, rows: Sequence[Row]) -> dict[str, str]:
        rendered, room = {}, math.inf if self._mounted else _FIRST_CHARS
        for row in reversed(rows):
            key, stamp = str(self._key(row)), self._stamp(row)
            kept = self._rendered.get(key)
            if kept is None or stamp is None or stamp != kept[0]:
                kept = stamp, str(self._render(row))
            rendered[key] = kept
            if (room := room - len(kept[1])) < 0:
                break
        self._rendered = rendered
        return {key: html for key, (_, html) in reversed(rendered.items())}

    def _window_end(self, rows: Sequence[Row]) -> int:
        basis = self._key(rows[0]) if rows else None
        seq, first_seq = _seq_of(self._last_key), _seq_of(self._basis)
        if basis != self._basis and first_seq is not None:
            index = bisect_left(rows, first_seq, key=lambda row: self._seq(row) or 0)
            if index < len(rows) and self._seq(rows[index]) == first_seq:
                self._prepended += index
        if self._end is not None and basis != self._basis and seq is not None:
            self._end = bisect_right(rows, seq, key=lambda row: self._seq(row) or 0)
        end = len(rows) if self._end is None else min(max(self._end, self._count), len(rows))
        self._basis, self._last_key = basis, self._key(rows[end - 1]) if rows else None
        return end


def _seq_of(key: Hashable) -> int | None:
    first = key[0] if isinstance(key, tuple) else key
    return first if isinstance(first, int) else None
