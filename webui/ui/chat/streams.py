"""The replies that are still coming, as the news that `turnscope.paintStreams` takes."""

from collections.abc import Mapping
from dataclasses import dataclass

from webui.base.plain import plain_text
from webui.log.turns import Run
from webui.ui.core.feed import Stream
from webui.ui.render.markdown import growing_markdown, split_finished
from webui.ui.render.templates import render

StreamNews = dict[str, dict[str, str]]
"""For each stream that goes on: a `frame` if it is new, `reasoning` and `finished` to add, and
`growing` in place of the last."""


@dataclass(slots=True)
class _Painted:
    """How many characters of a stream the browser has."""

    finished: int = 0
    text: int = 0
    reasoning: int = 0


class StreamPainter:
    def __init__(self) -> None:
        self._painted: dict[str, _Painted] = {}

    def news(self, streams: Mapping[str, Stream], run: Run | None) -> StreamNews | None:
        """None if nothing has changed."""
        news = {key: self._news_of(key, stream, run) for key, stream in streams.items()}
        if news.keys() == self._painted.keys() and not any(news.values()):
            return None
        self._painted = {key: self._painted[key] for key in news}
        return news

    def _news_of(self, key: str, stream: Stream, run: Run | None) -> dict[str, str]:
        """Finished blocks are sent once. Only the last two are rendered again."""
        news: dict[str, str] = {}
        if key not in self._painted:
            self._painted[key] = _Painted()
            news["frame"] = render("chat/stream.html", stream=stream, run=run)
        painted = self._painted[key]
        if len(stream.reasoning) > painted.reasoning:
            news["reasoning"] = stream.reasoning[painted.reasoning :]
        if len(stream.text) > painted.text:
            finished, growing = split_finished(stream.text[painted.finished :])
            news.update(finished=growing_markdown(finished), growing=growing_markdown(growing))
            painted.finished += len(finished)
        painted.text, painted.reasoning = len(stream.text), len(stream.reasoning)
        return {name: plain_text(str(text)) for name, text in news.items()}
