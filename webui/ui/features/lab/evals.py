"""The Evals panel: the app's tests, and what differed when they ran."""

from functools import partial
from pathlib import Path

from nicegui import ui

from webui.lab.evals.batch import Batch, BatchTest
from webui.lab.evals.files import evals_folder, find_tests
from webui.lab.evals.runner import Mode, require_runnable
from webui.log.event import new_id
from webui.log.storage import SessionKey
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .subject import why_disabled
from .widgets import hint, progress

_MODES: tuple[Mode, ...] = ("recorded", "real_tools", "live", "record")


def build_panel(page: Page) -> None:
    mode: Mode = "recorded"

    def choose(chosen: Mode) -> None:
        nonlocal mode
        mode = chosen
        page.notify("lab")

    async def run(paths: list[Path]) -> None:
        await require_runnable(page.project, mode)
        if not ((latest := await _latest(page)) and latest.running):
            tests = [BatchTest(file=path.name) for path in paths]
            await Batch(user_id=page.user, mode=mode, tasks=tests).start(page.project)

    async def build() -> None:
        paths, batch = find_tests(page.project), await _latest(page)
        if why_disabled(page) or not paths:
            kit.empty(why_disabled(page) or t("evals.empty"))
            return
        with kit.row():
            if batch and batch.running:
                _progress(page, batch)
            else:
                options = {each: t(f"evals.mode.{each}") for each in _MODES}
                kit.select("", options, mode, lambda e: choose(e.value), "evals-mode").classes(
                    "grow"
                )
                kit.button(t("evals.run_all"), lambda: run(paths), "primary", "evals-run")
        kit.html(render("lab/evals.html", paths=paths, batch=batch, tests=_tests(batch, paths)))
        hint(t("evals.folder", folder=evals_folder(page.project))).classes("private")

    page.on("evals.run_one", lambda data: run(_named(page, data["name"])))
    page.on("evals.open_run", lambda data: _open_run(page, data["name"]))
    with kit.box("vstack lab-panel"):
        page.live(build, "lab", "app", "panel")


async def _latest(page: Page) -> Batch | None:
    return next(iter(await page.project.jobs.history(Batch, page.user)), None)


def _progress(page: Page, batch: Batch) -> None:
    done, total = batch.done, len(batch.tasks)
    kit.testid(ui.label(t("evals.progress", done=done, total=total)), "evals-progress").classes(
        "grow"
    )
    progress(done, total)
    kit.button(t("common.stop"), partial(page.project.jobs.stop, batch), testid="evals-stop")


def _tests(batch: Batch | None, paths: list[Path]) -> dict[str, BatchTest]:
    """By file, without those whose file has been replaced since. Recording rewrites no test."""
    unchanged = {path.name for path in paths if batch and path.stat().st_mtime <= batch.created}
    return {test.file: test for test in batch.tasks if test.file in unchanged} if batch else {}


def _named(page: Page, name: str) -> list[Path]:
    return [path for path in find_tests(page.project) if path.name == name]


async def _open_run(page: Page, name: str) -> None:
    """A run becomes a session only when someone wants to look at it."""
    app, batch = page.project, await _latest(page)
    for test in batch.tasks if batch else ():
        if test.file == name and (result := test.result) and result.session:
            key = SessionKey(app.storage_name, page.user, new_id())
            await app.store.restore(key, result.session)
            await app.store.rename(key, t("evals.run_title", name=result.name))
            app.sessions_changed()
            await page.open(session_id=key.session_id)
