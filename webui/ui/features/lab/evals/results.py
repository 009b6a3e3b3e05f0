"""The history of tables and repeats, and the results of one of them."""

import asyncio
import time

from nicegui import ui

from webui.base.text import clip
from webui.lab.evals.batch import Batch, Trial
from webui.lab.evals.export import results_csv
from webui.lab.evals.sheets import Sheet
from webui.lab.evals.tally import Table
from webui.lab.evals.variants import LETTERS
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from ..widgets import redraw_on_change
from .desk import Look, TableDraft, desk_of, keep_draft, show
from .starting import agreed
from .words import describe

_HISTORY = 50
_ROWS_A_PAGE = 50
_RUNS_LISTED = 100
_REST_SECONDS = 0.7
"""Between redraws while runs come in, so that there is time to click on what is drawn."""


def build(page: Page) -> None:
    _Results(page)


async def open_run(page: Page, batch: Batch, trial: Trial, title: str = "") -> None:
    title = title or t("evals.run_title", name=batch.cases[trial.case].name)
    if batch.size > len(batch.cases):
        title = f"{LETTERS[trial.variant]}{trial.round + 1} · {title}"
    session = await batch.session(page.project, trial, title)
    await page.open(session_id=session.id)


class _Results:
    def __init__(self, page: Page) -> None:
        self._page, self._desk = page, desk_of(page)
        self._titles: dict[str, str] = {}
        self._batch: Batch | None = None
        redraw_on_change(page, self._controls_state, lambda _: self._controls(), "evals_shown")
        self._body = kit.html("")
        page.on("evals.cell", lambda data: self._toggle((int(data["case"]), int(data["column"]))))
        page.on("evals.baseline", lambda data: self._look("baseline", data["column"]))
        page.on("evals.rows", lambda data: self._look("first_row", data["first"]))
        page.on("evals.open_run", self._open)
        page.watch(self._refresh, "lab", "panel", "prices")

    async def _refresh(self) -> None:
        page, look, jobs = self._page, self._desk.look, self._page.project.jobs
        if not (self._batch and self._batch.running):  # Then it is called after every run.
            history = await jobs.history(Batch, page.user, _HISTORY, with_tasks=False)
            self._titles = {each.id: _title(each) for each in history}
        if look.batch_id not in self._titles:
            look = self._desk.look = Look(next(iter(self._titles), None))
        self._batch = batch = (
            await jobs.get(Batch, page.user, look.batch_id) if look.batch_id else None
        )
        page.notify("evals_shown")
        if batch is None:
            self._body.set_content(kit.empty_html(t("evals.no_results")))
            return
        table = await asyncio.to_thread(Table, batch, look.baseline)
        prices = await page.project.prices.of(table.routes)
        rows = range(len(batch.cases))[look.first_row :][:_ROWS_A_PAGE]
        names = [describe(each, batch.variants) for each in batch.variants]
        opened = (0, 0) if batch.size == batch.repeat else look.cell
        trials = table.rows[opened[0]][opened[1]].trials if opened else []
        opinions = {
            each.round: (await batch.result(page.project, each)).opinions
            for each in sorted(trials, key=lambda each: each.status == "passed")[:_RUNS_LISTED]
            if each.judged
        }
        values = {"letters": LETTERS, "names": names, "prices": prices, "opinions": opinions}
        self._body.set_content(
            render(
                "evals/results.html",
                batch=batch,
                table=table,
                look=look,
                rows=rows,
                is_stale=page.project.require_driver().last_edit() > batch.created,
                page_size=_ROWS_A_PAGE,
                **values,
            )
        )
        if batch.running:
            await asyncio.sleep(_REST_SECONDS)

    def _controls_state(self) -> object:
        batch = self._batch
        return batch and (self._titles, batch.id, batch.running, batch.running or _owed(batch))

    def _controls(self) -> None:
        batch, jobs = self._batch, self._page.project.jobs
        assert batch
        with kit.row():
            picker = kit.select(
                "", self._titles, batch.id, lambda e: self._pick(e.value), "results-history"
            )
            picker.classes("grow evals-history").props["aria-label"] = t("evals.history")
            if batch.running:
                kit.button(t("common.stop"), lambda: jobs.stop(batch), testid="results-stop")
            elif _owed(batch):
                go_on = kit.one_at_a_time(lambda: self._go_on(batch))
                kit.button(t("evals.go_on"), go_on, "primary", "results-go-on")
            with kit.menu_button(t("shell.more"), "results-more"):
                items = {"export": self._export, "reuse": self._reuse, "delete": self._delete}
                for name, act in items.items():
                    kit.testid(ui.menu_item(t(f"evals.menu.{name}"), act), f"results-{name}")

    def _pick(self, batch_id: str) -> None:
        self._desk.look = Look(batch_id)
        self._page.notify("lab")

    def _look(self, name: str, index: str) -> None:
        setattr(self._desk.look, name, int(index))
        self._page.notify("lab")

    def _toggle(self, cell: tuple[int, int]) -> None:
        look = self._desk.look
        look.cell = None if look.cell == cell else cell
        self._page.notify("lab")

    async def _open(self, data: dict[str, str]) -> None:
        if batch := self._batch:
            await open_run(self._page, batch, batch.tasks[int(data["position"])])
            if "at" in data:
                self._page.select(int(data["at"]))

    async def _go_on(self, batch: Batch) -> None:
        if await agreed(self._page, batch, _owed(batch)):
            await batch.go_on(self._page.project)

    async def _export(self) -> None:
        if batch := self._batch:
            name = time.strftime("runs-%Y%m%d-%H%M.csv", time.localtime(batch.created))
            ui.download.content(await results_csv(self._page.project, batch), name, "text/csv")

    def _reuse(self) -> None:
        if batch := self._batch:
            variants = [each.model_copy(deep=True) for each in batch.variants]
            draft = TableDraft(
                sheets={_title(batch): Sheet(batch.cases)},
                variants=variants,
                repeat=str(batch.repeat),
                at_once=batch.at_once,
            )
            keep_draft(self._page, draft)
            show(self._page, "table")

    async def _delete(self) -> None:
        batch, jobs = self._batch, self._page.project.jobs
        if batch and await kit.confirm(t("evals.delete_question"), t("common.delete")):
            jobs.stop(batch)
            await jobs.wait(batch)
            await jobs.delete(batch)


def _owed(batch: Batch) -> int:
    return sum(trial.is_owed for trial in batch.tasks)


def _title(batch: Batch) -> str:
    when = time.strftime("%m-%d %H:%M", time.localtime(batch.created))
    count = len(batch.cases)
    what = clip(batch.cases[0].name, 40) if count == 1 else t("evals.case_count", count=count)
    return f"{when} · {what} · {t('evals.run_count', count=batch.size)}"
