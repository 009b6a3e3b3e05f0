"""Each tool result, exactly as the model read it."""

from markupsafe import Markup

from webui.log import Entry, Event, Observation
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.findings import Counts, findings
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.scene import Scene
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.markdown import marked
from webui.ui.render.templates import render

Card = tuple[Event, Observation]

_QUOTED = Markup('class="figure quoted" data-at="{}"')


class Cards(list[Card]):
    def add(self, entry: Entry) -> None:
        if isinstance(entry, Event):
            self.extend((entry, each) for each in entry.turnscope.observations or ())


def _render(scene: Scene, card: Card) -> Markup:
    event, observation = card
    found = findings(scene.view)
    quoted = found.quoted.get((event.seq, observation.call_id), ())
    return render(
        "observations/card.html",
        scene=scene,
        event=event,
        run=scene.view.turns.run_at(event.seq),
        observation=observation,
        text=marked(
            observation.text, [(start, end, _QUOTED.format(start)) for start, end in quoted]
        ),
        followed_by=found.followed_by.get((event.seq, observation.call_id)),
    )


def _empty() -> Markup:
    return kit.empty_html(t("observations.empty"))


def _badge(page: Page) -> tuple[int, str]:
    counts = page.view.fold(Counts)
    return counts["error"] + counts["empty"], "red" if counts["error"] else "amber"


def _export(view: SessionView) -> Markup:
    cards = (_render(Scene(view), card) for card in reversed(view.fold(Cards)))
    return Markup('<div class="cards">{}</div>').format(Markup().join(cards) or _empty())


@extend.panel(
    "observations",
    "observations.title",
    order=10,
    badge=_badge,
    shows=lambda entry: isinstance(entry, Event) and bool(entry.turnscope.observations),
    export=_export,
)
def observations(page: Page) -> None:
    RowList(
        page,
        rows=lambda: page.view.fold(Cards),
        render=lambda card: _render(Scene.of(page), card),
        key=lambda card: (card[0].seq, card[1].call_id),
        empty=_empty,
        newest_first=True,
        row_height=110,
        stamp=lambda card: page.stamp(card[0].seq),
    ).classes("cards")
