"""The fault sweep: what it will cost, and the table of how the agent coped."""

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.experiments.faults import BREAKAGES
from webui.lab.catalogue import require_experiments
from webui.lab.sweep import Cell, CellStatus, Sweep
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .armed import describe
from .subject import lab, read_turn, shown_session, why_disabled
from .widgets import allow_live_checkbox, hint, progress

_TONES: dict[CellStatus, str] = {
    "running": "blue",
    "recovered": "green",
    "admitted": "amber",
    "silent": "amber",
    "invented": "red",
    "failed": "red",
}


async def open_sweep_dialog(page: Page, seq: int) -> None:
    info = await require_experiments(page.hosted_app)
    sweep = Sweep(shown_session(page), await read_turn(page, seq), describe)
    if not sweep.cells:
        raise TurnscopeError(t("lab.nothing_to_sweep"))

    def start() -> None:
        here = lab(page)
        if (earlier := here.sweeps.get(page.user)) and earlier.running:
            raise TurnscopeError(t("lab.sweep_busy"))
        here.sweeps[page.user] = sweep
        here.keep_running(sweep.run(allow_live=bool(allow_live.value), on_change=here.changed))
        page.show_panel("sweep")
        dialog.close()

    with kit.dialog(t("lab.fault_sweep")) as dialog:
        tools = t("lab.list_separator").join(_rows(sweep))
        ui.label(t("lab.sweep_plan", turn=sweep.turn_number, tools=tools, runs=len(sweep.cells)))
        hint(t("lab.sweep_hint"))
        allow_live = allow_live_checkbox(info)
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            label = t("lab.start_runs", runs=len(sweep.cells))
            kit.button(label, start, "primary", "sweep-start").props("autofocus")


def build_panel(page: Page) -> None:
    def build() -> None:
        sweep = lab(page).sweeps.get(page.user)
        if sweep is None:
            kit.empty(why_disabled(page) or t("lab.sweep_empty"))
            return
        with kit.row():
            done, total = sweep.done, len(sweep.cells)
            summary = t("lab.sweep_progress", turn=sweep.turn_number, done=done, total=total)
            kit.testid(ui.label(summary).classes("grow"), "sweep-progress")
            if sweep.running:
                progress(done, total)
                kit.button(t("common.stop"), sweep.stop, testid="sweep-stop")
        kit.html(
            render(
                "lab/sweep.html",
                kinds=BREAKAGES,
                rows=_rows(sweep),
                tones=_TONES,
                shown=page.session_id,
                held_back=sum(cell.held_back for cell in sweep.cells),
            )
        )

    page.on("lab.open_run", lambda data: page.open(session_id=data["session"]))
    with kit.box("vstack lab-panel"):
        page.live(build, "lab", "app", "session")


def _rows(sweep: Sweep) -> dict[str, list[Cell]]:
    rows: dict[str, list[Cell]] = {}
    for cell in sweep.cells:
        rows.setdefault(str(cell.fault.tool), []).append(cell)
    return rows
