"""In a fork: what it changed, and the way to its original."""

from functools import partial

from nicegui import ui

from webui.experiments.injected import was_held_back
from webui.experiments.setup import TurnSetup
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.view import SessionView
from webui.ui.features.compare import open_comparison
from webui.ui.render.i18n import listed, t

from .subject import shown_session
from .widgets import redraw_on_change


def fork_banner(page: Page) -> None:
    async def compare(original: str, fork: str) -> None:
        await open_comparison(page, original, fork)

    async def build() -> None:
        session = page.session
        if session is None or page.replaying:
            return
        store = session.project.store
        info = await store.info(session.store_key)
        if info is None or info.parent_id is None:
            return
        parent = await store.forerunner(info, info.parent_id)
        with kit.testid(kit.box("callout blue hstack lab-strip"), "fork-banner"):
            ui.label(t("lab.this_is_a_fork", change=info.label)).classes("grow")
            if parent:
                both = partial(compare, parent.id, info.id)
                kit.button(t("lab.compare"), both, "primary", "compare-with-original")
                back = partial(page.open, session_id=parent.id)
                kit.button(t("lab.open_original"), back, testid="open-original")

    page.live(build, "session", "mode")


def held_back_offer(page: Page) -> None:
    """A fork's answer means little if the agent was refused a call, so say so, with the cure."""

    async def allow(seq: int) -> None:
        """The new fork stands beside the refused one, so that both have the same original."""
        from .fork_dialog import open_fork

        refused = await shown_session(page).require()
        setup = TurnSetup(
            allow_live=True, faults=[f for f in TurnSetup.of(refused).faults if not f.once]
        )
        label = listed(filter(None, (refused.label, t("lab.tools_allowed"))))
        await open_fork(page, seq, setup, label, refused.parent_id)

    def shown() -> dict[str, int]:
        return {} if page.running or page.replaying else _held_back(page.view)

    def draw(refused: dict[str, int]) -> None:
        tools = listed(refused)
        with kit.testid(kit.box("callout amber hstack lab-strip"), "held-back"):
            ui.label(t("lab.not_run", tools=tools)).classes("grow")
            first = min(refused.values())
            if page.project.can("control_tools"):
                let_run = kit.one_at_a_time(partial(allow, first))
                kit.button(t("lab.let_run"), let_run, testid="let-run")

    redraw_on_change(page, shown, draw, "session", "running", "mode")


def _held_back(view: SessionView) -> dict[str, int]:
    """Where each tool was first refused in the last turn."""
    runs = reversed([*view.turns[-1].tool_runs()]) if view.turns else ()
    return {
        run.call.name: run.seq for run in runs if run.observation and was_held_back(run.observation)
    }
