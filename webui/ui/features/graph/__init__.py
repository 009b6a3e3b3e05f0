"""The Graph panel: an app's structure or a turn's steps, with what is running or has finished."""

from markupsafe import Markup

from webui.insights.steps import Steps
from webui.log import Entry, Event, TurnStarted
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .diagram import Diagram, Key, active_keys
from .layout import BOX_HEIGHT, BOX_WIDTH, lay_out
from .progress import NodeStates, State, at_work
from .recorded import RecordedDiagram


@extend.panel("graph", "graph.title", order=60, shows=lambda entry: True)
def graph_panel(page: Page) -> None:
    picture = kit.html(kit.empty_html(t("graph.empty")))

    async def draw() -> None:
        markup = _draw(page)
        if markup != picture.content:
            picture.set_content(markup)
            page.call("turnscope.reveal", ".graph [data-active=true]")

    page.watch(draw, "app", "log", "selection")


def _draw(page: Page) -> Markup:
    entry, info = _entry_in_focus(page), page.info
    # An earlier event that the user has selected is lit alone, unless a turn is under way.
    is_live = page.selected is None or page.view.turns.open_run is not None
    active = active_keys(entry) if entry else set()
    step = page.view.fold(Steps).by_seq[entry.seq] if entry else None
    has_structure = info is not None and info.declares_structure
    if step and (not has_structure or any(each.is_declared for each in step.turn.walk())):
        recorded = RecordedDiagram(step.turn)
        running = {key for key, state in recorded.states.items() if state == "running"}
        active = (running if is_live else None) or {
            recorded.key_of(step),
            *filter(_is_tool, active),
        }
        return _render(recorded, recorded.states, active, downwards=False)
    if info is None or not has_structure:  # It is loading, it cannot load, or it has not run.
        return kit.empty_html(t("graph.empty"))
    diagram = Diagram()
    diagram.add(info.root)
    states = page.view.fold(NodeStates).states(info.root) if is_live else {}
    active = at_work(info.root, states) or active
    return _render(diagram, states, active, downwards=info.root.kind == "workflow")


def _is_tool(key: Key) -> bool:
    return bool(key[1])


def _render(
    diagram: Diagram, states: dict[Key, State], active: set[Key], *, downwards: bool
) -> Markup:
    links = [(arrow.source, arrow.target) for arrow in diagram.arrows]
    return render(
        "graph/panel.html",
        diagram=diagram,
        layout=lay_out(len(diagram.boxes), links, downwards=downwards),
        states=states,
        active=active,
        box_width=BOX_WIDTH,
        box_height=BOX_HEIGHT,
    )


def _entry_in_focus(page: Page) -> Entry | None:
    """The selected entry, or else the latest sign of an agent at work."""
    if page.selected is not None:
        return page.view.entry(page.selected)
    return next(filter(_shows_work, reversed(page.view.entries)), None)


def _shows_work(entry: Entry) -> bool:
    if not isinstance(entry, Event):
        return isinstance(entry, TurnStarted)
    checkpoint = entry.actions.agent_state or {}
    is_last_checkpoint = entry.actions.end_of_agent or checkpoint.get("due") == []
    return entry.author != "user" and not is_last_checkpoint
