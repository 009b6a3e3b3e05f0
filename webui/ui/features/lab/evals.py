"""The Evals panel: the app's tests, and what differed when they ran."""

from pathlib import Path

from nicegui import ui

from webui.lab.evals.batch import Batch
from webui.lab.evals.files import evals_folder, find_tests
from webui.lab.evals.runner import Mode, require_runnable
from webui.log.event import new_id
from webui.log.storage import SessionKey
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .subject import lab, why_disabled
from .widgets import hint, progress

_MODES: tuple[Mode, ...] = ("recorded", "real_tools", "live", "record")


def build_panel(page: Page) -> None:
    mode: Mode = "recorded"

    def choose(chosen: Mode) -> None:
        nonlocal mode
        mode = chosen
        page.notify("lab")

    async def run(paths: list[Path]) -> None:
        await require_runnable(page.hosted_app, mode)
        here = lab(page)
        if not (here.tests and here.tests.running):
            here.tests = Batch(page.hosted_app, paths, mode, here.changed)
            here.changed()

    def build() -> None:
        paths, batch = find_tests(page.hosted_app), lab(page).tests
        if why_disabled(page) or not paths:
            kit.empty(why_disabled(page) or t("evals.empty"))
            return
        with kit.row():
            if batch and batch.running:
                _progress(batch)
            else:
                options = {each: t(f"evals.mode.{each}") for each in _MODES}
                kit.select("", options, mode, lambda e: choose(e.value), "evals-mode").classes(
                    "grow"
                )
                kit.button(t("evals.run_all"), lambda: run(paths), "primary", "evals-run")
        kit.html(render("lab/evals.html", paths=paths, batch=batch))
        hint(t("evals.folder", folder=evals_folder(page.hosted_app))).classes("private")

    page.on("evals.run_one", lambda data: run(_named(page, data["name"])))
    page.on("evals.open_run", lambda data: _open_run(page, data["name"]))
    with kit.box("vstack lab-panel"):
        page.live(build, "lab", "app", "panel")


def _progress(batch: Batch) -> None:
    done, total = len(batch.results), len(batch.paths)
    kit.testid(ui.label(t("evals.progress", done=done, total=total)), "evals-progress").classes(
        "grow"
    )
    progress(done, total)
    kit.button(t("common.stop"), batch.stop, testid="evals-stop")


def _named(page: Page, name: str) -> list[Path]:
    return [path for path in find_tests(page.hosted_app) if path.name == name]


async def _open_run(page: Page, name: str) -> None:
    """A run becomes a session only when someone wants to look at it."""
    app, batch = page.hosted_app, lab(page).tests
    for path, result in batch.results.items() if batch else ():
        if path.name == name and result.session:
            key = SessionKey(app.storage_name, page.user, new_id())
            await app.services.store.restore(key, result.session)
            await app.services.store.rename(key, t("evals.run_title", name=result.name))
            app.sessions_changed()
            await page.open(session_id=key.session_id)
