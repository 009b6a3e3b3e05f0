"""The fault sweep: what it will cost, and the table of how the agent coped."""

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.experiments.faults import BREAKAGES
from webui.lab.sweep import Cell, CellStatus, Sweep
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import listed, t
from webui.ui.render.templates import render

from .subject import read_turn, shown_session, why_disabled
from .widgets import allow_live_checkbox, armed_hint, describe_fault, hint, progress

_TONES: dict[CellStatus, str] = {
    "running": "blue",
    "recovered": "green",
    "admitted": "amber",
    "silent": "amber",
    "invented": "red",
    "failed": "red",
}


async def open_sweep_dialog(page: Page, seq: int) -> None:
    await page.project.require("replay")
    session = shown_session(page)
    sweep = Sweep.plan(session, await read_turn(page, seq), describe_fault)
    if not sweep.tasks:
        raise TurnscopeError(t("lab.nothing_to_sweep"))

    async def start() -> None:
        earlier = await Sweep.latest_of(page.project, await session.require())
        if earlier and earlier.running and earlier.session_id == session.id:
            raise TurnscopeError(t("lab.sweep_busy"))
        sweep.allow_live = bool(allow_live.value)
        await sweep.start(page.project)
        page.show_panel("sweep")
        dialog.close()

    with kit.dialog(t("lab.fault_sweep")) as dialog:
        tools = listed(_rows(sweep))
        ui.label(t("lab.sweep_plan", turn=sweep.turn_number, tools=tools, runs=len(sweep.tasks)))
        hint(t("lab.sweep_hint"))
        armed_hint(page)
        if page.controls.stepping:
            hint(t("lab.sweep_never_pauses"))
        allow_live = allow_live_checkbox(page.project)
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            label = t("lab.start_runs", runs=len(sweep.tasks))
            kit.button(label, kit.one_at_a_time(start), "primary", "sweep-start").props("autofocus")


def build_panel(page: Page) -> None:
    sweep: Sweep | None = None

    async def refresh() -> None:
        nonlocal sweep
        session, store = page.session, page.project.store
        shown = await store.info(session.store_key) if session else None
        sweep = await Sweep.latest_of(page.project, shown) if shown else None
        head.set_visibility(sweep is not None)
        if shown is None or sweep is None:
            table.set_content(kit.empty_html(why_disabled(page) or t("lab.sweep_empty")))
            return
        await sweep.catch_up(page.project)
        swept = await store.info(shown.key._replace(session_id=sweep.session_id))
        with status.clear():
            _status(sweep, swept.title if swept else None)
        stop.set_visibility(sweep.running)
        table.set_content(_table(page, sweep))

    def stop_sweep() -> None:
        if sweep:
            page.project.jobs.stop(sweep)

    page.on("lab.open_run", lambda data: page.open(session_id=data["session"]))
    with kit.box("vstack lab-panel"):
        with kit.row() as head:
            status = kit.box("contents")
            # Made once, so that no run that ends takes it from under the pointer.
            stop = kit.button(t("common.stop"), stop_sweep)
        kit.testid(stop, "sweep-stop").set_visibility(False)
        table = kit.html("").classes("contents")
        page.watch(refresh, "lab", "app", "session", "running")


def _status(sweep: Sweep, title: str | None) -> None:
    done, total = sweep.done, len(sweep.tasks)
    if title:
        kit.testid(ui.label(title).classes("lab-title ellipsis"), "sweep-session")
    summary = t("lab.sweep_progress", turn=sweep.turn_number, done=sweep.finished, total=total)
    kit.testid(ui.label(summary).classes("grow"), "sweep-progress")
    if sweep.running:
        progress(done, total)


def _table(page: Page, sweep: Sweep) -> str:
    can_allow_tools = page.project.can("control_tools")
    return render(
        "lab/sweep.html",
        kinds=BREAKAGES,
        rows=_rows(sweep),
        tones=_TONES,
        shown=page.session_id,
        held_back=can_allow_tools and any(cell.held_back for cell in sweep.tasks),
    )


def _rows(sweep: Sweep) -> dict[str, list[Cell]]:
    rows: dict[str, list[Cell]] = {}
    for cell in sweep.tasks:
        rows.setdefault(str(cell.fault.tool), []).append(cell)
    return rows
