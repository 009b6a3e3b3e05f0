"""What every viewer of one language sees. It is rendered once, as patches for `live.js`."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from webui.insights.steps import Step
from webui.log import Event
from webui.log.content import Blob
from webui.ui import extend
from webui.ui.chat import rows as chat
from webui.ui.chat.streams import StreamNews, StreamPainter
from webui.ui.core.listing import Listing
from webui.ui.core.scene import IMAGE_TYPES, Scene
from webui.ui.core.step_tree import TreeRow
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import Language, speaking, t
from webui.ui.render.templates import render
from webui.ui.shell.header import is_scripted, render_counts
from webui.ui.timeline import rows as timeline

from .mirror import Mirror

Patch = dict[str, Any]
"""Any of `slots` (HTML by name), `lists` (by name: `start`, `end`, new `rows`) and `streams`."""

_ROWS, _PANEL_ROWS = 200, 60
"""Only so many of the latest are shown, so that the work does not grow with the session."""
_LARGE_ROW = 50_000
"""Characters. A panel's row past this goes only to those who ask, to spare the room's Wi-Fi."""

_CHAT = Listing[chat.ChatRow | Step](
    lambda view: view.fold(chat.Chat).rows, chat.render_row, attrgetter("seq"), "live.empty"
)
_TIMELINE = Listing[TreeRow | Step](
    lambda view: view.fold(timeline.Timeline).rows, timeline.render_row, attrgetter("seq")
)


def shared_panels() -> list[tuple[extend.Panel, Listing[Any]]]:
    return [(each, each.export) for each in extend.PANELS if isinstance(each.export, Listing)]


class _LiveScene(Scene):
    def picture(self, event: Event, index: int, blob: Blob) -> str | None:
        # The id keeps a browser from showing the picture that another session has at this place.
        address = f"picture/{event.seq}/{index}?{urlencode({'event': event.id})}"
        return address if blob.mime_type in IMAGE_TYPES else None


@dataclass(frozen=True, slots=True)
class _Row:
    html: str
    sent: str
    """The same, or a button that fetches it."""
    stamp: object


class _Window:
    """The latest rows of one list, by their indexes in the whole."""

    def __init__(self, name: str, listing: Listing[Any], *, is_panel: bool) -> None:
        self.rows: dict[int, _Row] = {}
        self._name, self._listing, self._is_panel = name, listing, is_panel

    def update(self, view: SessionView) -> Patch | None:
        every, before = self._listing.rows(view), self.rows
        start = max(len(every) - (_PANEL_ROWS if self._is_panel else _ROWS), 0)
        self.rows = {i: self._row(view, every[i], i) for i in range(start, len(every))}
        fresh = [i for i, row in self.rows.items() if i not in before or before[i].sent != row.sent]
        return self.patch(fresh) if fresh or self.rows.keys() != before.keys() else None

    def patch(self, indexes: list[int]) -> Patch:
        start = next(iter(self.rows), 0)
        rows = {index: self.rows[index].sent for index in indexes}
        return {"start": start, "end": start + len(self.rows), "rows": rows}

    def slots(self, view: SessionView) -> dict[str, str]:
        left_out = next(iter(self.rows), 0)
        return {
            f"{self._name}-head": self._listing.head(view),
            f"{self._name}-earlier": t("live.earlier", count=left_out) if left_out else "",
        }

    def _row(self, view: SessionView, row: object, index: int) -> _Row:
        seq = self._listing.seq(row)
        stamp, known = view.stamp(seq), self.rows.get(index)
        if known and stamp is not None and stamp == known.stamp:
            return known
        html = sent = self._listing.render(_LiveScene(view), row)
        if self._is_panel and len(html) > _LARGE_ROW:
            place = f"{self._name}/{index}"
            sent = render("live/large.html", seq=seq, place=place, size=len(html), mark=hash(html))
        return _Row(html, sent, stamp)


class Screen:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.windows = {
            "chat": _Window("chat", _CHAT, is_panel=False),
            "timeline": _Window("timeline", _TIMELINE, is_panel=False),
            **{each.name: _Window(each.name, of, is_panel=True) for each, of in shared_panels()},
        }
        self._slots: dict[str, str] = {}
        self._streams: StreamNews = {}
        self._painter = StreamPainter()
        self._shown: object = None

    def update(self, mirror: Mirror) -> Patch:
        """What has changed since the last call."""
        view, patch = mirror.view, Patch()
        with speaking(self.language):
            checked = len(view.verdicts or ()), view.counts_are_ready
            teacher = mirror.replaying, mirror.is_left, mirror.caption
            if (state := (view, view.last_seq, checked, teacher)) != self._shown:
                self._shown = state
                patch = self._update_rows(mirror)
            news = self._painter.news(mirror.streams, view.turns.open_run)
        if news is not None:
            self._streams = {key: self._grown(key, each) for key, each in news.items()}
            patch["streams"] = news
        return patch

    def whole(self) -> Patch:
        """For a viewer who has nothing yet."""
        lists = {name: each.patch(list(each.rows)) for name, each in self.windows.items()}
        return {"slots": self._slots, "lists": lists, "streams": self._streams}

    def _update_rows(self, mirror: Mirror) -> Patch:
        view, before = mirror.view, self._slots
        lists = {name: news for name, each in self.windows.items() if (news := each.update(view))}
        status = render("live/status.html", mirror=mirror, scripted=is_scripted(view))
        step = render("live/step.html", **mirror.caption._asdict()) if mirror.caption else ""
        self._slots = {"status": status, "step": step, "counts": render_counts(view)}
        for window in self.windows.values():
            self._slots |= window.slots(view)
        slots = {name: html for name, html in self._slots.items() if before.get(name) != html}
        return {"slots": slots, "lists": lists}

    def _grown(self, key: str, news: dict[str, str]) -> dict[str, str]:
        had = self._streams.get(key, {})
        added = {name: had.get(name, "") + news.get(name, "") for name in ("reasoning", "finished")}
        return had | news | added
