"""The Summaries panel: each summary, what it replaced, and what it lost."""

from markupsafe import Markup

from webui.insights.summaries import Summaries, Summary
from webui.log import CompactionFailed, Entry, Event
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.listing import Listing
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.templates import render


def _badge(page: Page) -> tuple[int, str]:
    summaries = page.view.fold(Summaries)
    return len(summaries.attempts), "red" if summaries.failures else "violet"


def _shows(entry: Entry) -> bool:
    is_summary = isinstance(entry, Event) and entry.actions.compaction is not None
    return is_summary or isinstance(entry, CompactionFailed)


_LISTING = Listing[Summary | CompactionFailed](
    rows=lambda view: view.fold(Summaries).attempts,
    render=lambda scene, attempt: _card(scene.view, attempt),
    seq=lambda attempt: attempt.seq,
    empty="summaries.empty",
    classes="cards",
    newest_first=True,
)


@extend.panel("summaries", "summaries.title", order=20, badge=_badge, shows=_shows, export=_LISTING)
def summaries_panel(page: Page) -> None:
    RowList(
        page,
        rows=lambda: page.view.fold(Summaries).attempts,
        render=lambda attempt: _card(page.view, attempt),
        key=lambda attempt: attempt.seq,
        empty=lambda: kit.empty_html(t("summaries.empty")),
        newest_first=True,
        row_height=220,
    ).classes("cards")


def _card(view: SessionView, attempt: Summary | CompactionFailed) -> Markup:
    if isinstance(attempt, CompactionFailed):
        return render("summaries/failed.html", note=attempt)
    turns = view.turns_named(attempt.details.first_seq, attempt.details.last_seq)
    return render("summaries/card.html", summary=attempt, turns=turns)
