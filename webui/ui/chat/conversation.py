"""The chat's rows, and under them the replies that are still coming."""

from operator import attrgetter
from typing import Any

from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.scene import Scene

from .rows import Chat, ChatRow, render_row
from .streams import StreamPainter


class ChatList(RowList[ChatRow]):
    def __init__(self, page: Page) -> None:
        self._painter = StreamPainter()
        super().__init__(
            page,
            rows=lambda: page.view.fold(Chat).rows,
            render=lambda row: render_row(Scene.of(page), row),
            key=attrgetter("key"),
            row_height=56,
            stamp=lambda row: page.stamp(row.entry.seq),
        )
        with self:
            page.watch(self._paint_streams, "stream")

    def _forget_sent(self) -> None:
        super()._forget_sent()
        self._painter = StreamPainter()

    def _patch(self) -> dict[str, Any]:
        # In one message, so that a reply takes its stream's place without a flicker.
        return {**super()._patch(), **self._stream_patch()}

    def _paint_streams(self) -> None:
        if self._mounted and (patch := self._stream_patch()):
            self.run_method("patch", patch)

    def _stream_patch(self) -> dict[str, Any]:
        streams = {} if self._page.replaying else self._page.feed.streams
        news = self._painter.news(streams, self._page.view.turns.open_run)
        return {} if news is None else {"streams": news}
