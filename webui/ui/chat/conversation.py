"""The chat's rows, and under them the replies that are still coming."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from webui.base.plain import plain_text
from webui.ui.core.feed import Stream
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.scene import Scene
from webui.ui.render.markdown import growing_markdown, split_finished
from webui.ui.render.templates import render

from .rows import Chat, ChatRow, render_row


@dataclass(slots=True)
class _Painted:
    """How many characters of a stream the browser has."""

    finished: int = 0
    text: int = 0
    reasoning: int = 0


class Conversation(RowList[ChatRow]):
    def __init__(self, page: Page) -> None:
        self._painted: dict[str, _Painted] = {}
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
        self._painted = {}

    def _patch(self) -> dict[str, Any]:
        # In one message, so that a reply takes its stream's place without a flicker.
        return {**super()._patch(), **self._stream_patch()}

    def _paint_streams(self) -> None:
        if self._mounted and (patch := self._stream_patch()):
            self.run_method("patch", patch)

    def _stream_patch(self) -> dict[str, Any]:
        streams = {} if self._page.replaying else self._page.feed.streams
        news = {key: self._news_of(key, stream) for key, stream in streams.items()}
        if news.keys() == self._painted.keys() and not any(news.values()):
            return {}
        self._painted = {key: self._painted[key] for key in news}
        return {"streams": news}

    def _news_of(self, key: str, stream: Stream) -> dict[str, str]:
        """Finished blocks are sent once. Only the last two are rendered again."""
        news: dict[str, str] = {}
        if key not in self._painted:
            self._painted[key] = _Painted()
            news["frame"] = render(
                "chat/stream.html", stream=stream, run=self._page.view.turns.open_run
            )
        painted = self._painted[key]
        if len(stream.reasoning) > painted.reasoning:
            news["reasoning"] = stream.reasoning[painted.reasoning :]
        if len(stream.text) > painted.text:
            finished, growing = split_finished(stream.text[painted.finished :])
            news.update(finished=growing_markdown(finished), growing=growing_markdown(growing))
            painted.finished += len(finished)
        painted.text, painted.reasoning = len(stream.text), len(stream.reasoning)
        return {name: plain_text(str(text)) for name, text in news.items()}
