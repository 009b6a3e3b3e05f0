"""The Graph panel: the agent tree or the workflow, with what is running and what has finished."""

from webui.log import Entry, Event, TurnStarted
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .diagram import Diagram, active_keys
from .layout import BOX_HEIGHT, BOX_WIDTH, lay_out
from .progress import NodeStates, at_work


@extend.panel("graph", "graph.title", order=60, shows=lambda entry: True)
def graph_panel(page: Page) -> None:
    picture = kit.html(kit.empty_html(t("graph.empty")))

    async def draw() -> None:
        if page.info is None:  # It is loading, or the chat shows why it cannot.
            picture.set_content(kit.empty_html(t("graph.empty")))
            return
        root, diagram = page.info.root, Diagram()
        diagram.add(root)
        links = [(arrow.source, arrow.target) for arrow in diagram.arrows]
        # An earlier event that the user has selected is lit alone, unless a turn is under way.
        is_live = page.selected is None or page.view.turns.open_run is not None
        states = page.view.fold(NodeStates).states(root) if is_live else {}
        entry = _entry_in_focus(page)
        markup = render(
            "graph/panel.html",
            diagram=diagram,
            layout=lay_out(len(diagram.boxes), links, downwards=root.kind == "workflow"),
            states=states,
            active=at_work(root, states) or (active_keys(entry) if entry else set()),
            box_width=BOX_WIDTH,
            box_height=BOX_HEIGHT,
        )
        if markup != picture.content:
            picture.set_content(markup)
            page.call("turnscope.reveal", ".graph [data-active=true]")

    page.watch(draw, "app", "log", "selection")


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
