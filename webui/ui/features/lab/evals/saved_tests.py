"""The app's saved tests, and what differed when each last ran."""

import asyncio
from functools import partial

from nicegui import ui

from webui.base.errors import SettingsError
from webui.lab.evals.batch import SavedTestRun
from webui.lab.evals.cases import Case
from webui.lab.evals.files import evals_folder, saved_cases
from webui.lab.evals.latest import Latest, latest_results
from webui.lab.evals.renewal import accept
from webui.lab.evals.runner import Mode, runs_tools
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from ..subject import why_disabled
from ..widgets import hint, progress, redraw_on_change
from .desk import desk_of
from .results import open_run
from .starting import tools_that_run

_MODES: tuple[Mode, ...] = ("recorded", "real_tools", "live", "record")


def build(page: Page) -> None:
    _SavedTests(page)


class _SavedTests:
    def __init__(self, page: Page) -> None:
        self._page, self._desk = page, desk_of(page)
        self._cases: list[Case] = []
        self._latest: dict[str, Latest] = {}
        self._running: SavedTestRun | None = None
        redraw_on_change(page, self._controls_state, lambda _: self._controls(), "evals_shown")
        self._body = kit.html("")
        hint(t("evals.folder", folder=evals_folder(page.project))).classes("private")
        page.on("evals.run_one", lambda data: self._run(data["name"]))
        page.on("evals.open_test", self._open)
        page.on("evals.accept", lambda data: self._accept(self._latest[data["name"]]))
        page.watch(self._refresh, "lab", "panel")

    async def _refresh(self) -> None:
        page, project = self._page, self._page.project
        self._cases = await asyncio.to_thread(saved_cases, project)
        self._latest = latest = await latest_results(project, page.user)
        self._running = next((each.batch for each in latest.values() if each.batch.running), None)
        results = {
            name: await each.batch.result(project, each.trial)
            for name, each in latest.items()
            if each.trial.is_over
        }
        routes = {each.route for result in results.values() for each in result.opinions}
        prices = await project.prices.of(routes) if routes else None
        values = {"latest": latest, "results": results, "running": self._running, "prices": prices}
        self._body.set_content(
            render("evals/tests.html", cases=self._cases, **values)
            if self._cases
            else kit.empty_html(why_disabled(page) or t("evals.empty"))
        )
        page.notify("evals_shown")

    def _controls_state(self) -> object:
        running = self._running
        return self._cases and (self._desk.mode, running and running.id)

    def _controls(self) -> None:
        with kit.row():
            if batch := self._running:
                self._page.live(partial(_progress, batch), "evals_shown", of=lambda: batch.done)
                stop = partial(self._page.project.jobs.stop, batch)
                kit.button(t("common.stop"), stop, testid="evals-stop")
                return
            options = {each: t(f"evals.mode.{each}") for each in _MODES}
            mode = self._desk.mode
            choice = kit.select("", options, mode, lambda e: self._choose(e.value), "evals-mode")
            choice.classes("grow")
            kit.button(t("evals.run_all"), lambda: self._run(None), "primary", "evals-run")
        kit.testid(hint(tools_that_run(self._page, mode)), "evals-tools")

    def _choose(self, mode: Mode) -> None:
        self._desk.mode = mode
        self._page.notify("evals_shown")

    async def _run(self, name: str | None) -> None:
        page, mode = self._page, self._desk.mode
        if runs_tools(page.project, mode) and page.controls.faults:
            question = f"{t('evals.faults_do_not_hold')} {tools_that_run(page)}"
            if not await kit.confirm(question, t("common.run"), focus_cancel=True):
                return
        if not self._running:
            cases = [case for case in self._cases if name in (None, case.name)]
            if mode != "live":
                cases = [case for case in cases if not case.adk_file]
                if not cases:
                    raise SettingsError(t("evals.adk_live_only"))
            self._running = batch = SavedTestRun(user_id=page.user, mode=mode, cases=cases)
            try:
                await batch.start(page.project)
            finally:
                page.notify("lab")

    async def _open(self, data: dict[str, str]) -> None:
        latest = self._latest[data["name"]]
        await open_run(self._page, latest.batch, latest.trial)
        if "at" in data:
            self._page.select(int(data["at"]))

    async def _accept(self, latest: Latest) -> None:
        project, batch, trial = self._page.project, latest.batch, latest.trial
        path = evals_folder(project) / str(batch.cases[trial.case].file)
        result = await batch.result(project, trial)
        await accept(project, path, result, await batch.dump(project, trial))
        kit.toast(t("evals.accepted", file=path.name))
        check = SavedTestRun(
            user_id=batch.user_id, mode="recorded", cases=[batch.cases[trial.case]]
        )
        await check.start(project)


def _progress(batch: SavedTestRun) -> None:
    done, total = batch.done, len(batch.tasks)
    label = ui.label(t("evals.progress", done=done, total=total)).classes("grow")
    kit.testid(label, "evals-progress")
    progress(done, total)
