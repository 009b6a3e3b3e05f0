"""The chat's rows, and under them the replies that are still coming."""

from typing import Any

from webui.ui.core.page import Page
from webui.ui.core.step_list import StepList

from .rows import Chat, ChatRow, opens, render_row
from .streams import StreamPainter


class ChatList(StepList[ChatRow]):
    def __init__(self, page: Page) -> None:
        self._painter = StreamPainter()
        super().__init__(page, "chat", Chat, render_row, opens, row_height=56)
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
