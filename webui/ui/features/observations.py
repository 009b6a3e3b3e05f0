"""Each tool result, exactly as the model read it."""

from functools import partial
from typing import cast

from markupsafe import Markup

from webui.base.escapes import unescaped
from webui.insights.counts import Counts
from webui.insights.flags import Correction, observations_in
from webui.insights.verdicts import ArgumentOrigins, cause_of
from webui.log import Entry, Event, Observation, Outcome
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.findings import findings
from webui.ui.core.listing import Listing
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.scene import Scene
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
    view, found = scene.view, findings(scene.view)
    quoted = found.quoted.get((event.seq, observation.call_id), ())
    can_correct = bool(observation.outcome) and scene.interactive
    is_open = can_correct and not observation.corrected
    return render(
        "observations/card.html",
        scene=scene,
        event=event,
        run=view.turns.run_at(event.seq),
        observation=observation,
        text=marked(
            observation.text,
            [(start, end, _QUOTED.format(start)) for start, end in quoted],
            unescaped,
        ),
        followed_by=found.followed_by.get((event.seq, observation.call_id)),
        was_ordered=(event.seq, observation.call_id) in found.ordered,
        can_correct=can_correct,
        cause=cause_of(observation) if observation.outcome == "error" else None,
        origins=view.fold(ArgumentOrigins).of(event.seq, observation.args) if view.complete else [],
        kind=Correction.of_kind(observation, "ok") if is_open else None,
    )


async def _correct(page: Page, data: dict[str, str]) -> None:
    if observation := await _as_stored(page, data):
        make = Correction.of_kind if "keep" in data else Correction.of_result
        page.project.corrections.add(make(observation, cast(Outcome, data["as"])))


async def _undo(page: Page, data: dict[str, str]) -> None:
    corrections, observation = page.project.corrections, await _as_stored(page, data)
    found = observation and corrections.read().find(observation)
    # A second click must not go on to undo the tool's correction under this result's own.
    if found and bool(found.result) != ("keep" in data):
        corrections.remove(found)
    page.feed.follow_corrections()  # The file may have been edited by hand.


async def _as_stored(page: Page, data: dict[str, str]) -> Observation | None:
    """None if the page has moved on to another session."""
    session = page.session
    entry = session and await page.project.store.entry(session.store_key, int(data["on"]))
    observations = observations_in(entry) if entry else []
    return next((each for each in observations if each.call_id == data["call"]), None)


def _empty() -> Markup:
    return kit.empty_html(t("observations.empty"))


def _badge(page: Page) -> tuple[int, str]:
    counts = page.view.fold(Counts)
    return counts["error"] + counts["empty"], "red" if counts["error"] else "amber"


@extend.panel(
    "observations",
    "observations.title",
    order=10,
    badge=_badge,
    shows=lambda entry: isinstance(entry, Event) and bool(entry.turnscope.observations),
    export=Listing[Card](
        rows=lambda view: view.fold(Cards),
        render=_render,
        seq=lambda card: card[0].seq,
        empty="observations.empty",
        classes="cards",
    ),
)
def observations(page: Page) -> None:
    page.on("observations.correct", partial(_correct, page))
    page.on("observations.undo", partial(_undo, page))
    RowList(
        page,
        rows=lambda: page.view.fold(Cards),
        render=lambda card: _render(Scene.of(page), card),
        key=lambda card: (card[0].seq, card[1].call_id),
        empty=_empty,
        row_height=110,
        stamp=lambda card: page.stamp(card[0].seq),
    ).classes("cards")
