"""The form that makes a table: its cases, its columns and how often each runs."""

import asyncio
from functools import partial

from nicegui import ui
from nicegui.events import UploadEventArguments

from webui.base.decoding import decode
from webui.base.errors import LimitExceededError
from webui.base.limits import MAX_UPLOAD_BYTES
from webui.experiments.setup import TurnSetup
from webui.hosting.jobs import MOST_AT_ONCE
from webui.insights.calls import Calls
from webui.lab.evals.batch import Batch
from webui.lab.evals.commands import command_of
from webui.lab.evals.files import saved_cases
from webui.lab.evals.sheets import Sheet, read_sheet, refuse_workbook
from webui.lab.evals.variants import LETTERS
from webui.ui.chat.encoding import confirmed_text
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import listed, t

from ..widgets import hint, roomy_dialog
from .desk import TableDraft, draft_of
from .preview import drafted_cases, preview_cases
from .starting import agreed, repeats_in, start_table, with_armed_faults
from .variant_form import VariantForm, written_texts
from .words import describe

_RECENT_SESSIONS = 5


def build(page: Page) -> None:
    draft = draft_of(page)
    ui.label(t("evals.cases")).classes("heading")
    _case_fields(page, draft)
    ui.label(t("evals.columns")).classes("heading")
    for index in range(len(draft.variants)):
        _column(page, draft, index)
    with kit.box("hstack wrap"):
        add = kit.one_at_a_time(partial(_edit_column, page, draft, None))
        kit.button(t("evals.add_column"), add, testid="table-add").set_enabled(
            len(draft.variants) < len(LETTERS)
        )
        hint(t("evals.columns_hint"))
    with kit.box("evals-fields"):
        repeat = kit.field(t("evals.repeat"), draft.repeat, testid="table-repeat")
        repeat.on_value_change(lambda e: setattr(draft, "repeat", e.value))
        lanes = kit.select(t("evals.at_once"), [*range(1, MOST_AT_ONCE + 1)], draft.at_once)
        lanes.on_value_change(lambda e: setattr(draft, "at_once", e.value))
        start = kit.one_at_a_time(partial(_start, page, draft))
        kit.button(t("evals.start_table"), start, "primary", "table-start")


def _case_fields(page: Page, draft: TableDraft) -> None:
    async def receive(event: UploadEventArguments) -> None:
        name, data = event.file.name, await event.file.read()
        upload.reset()
        refuse_workbook(name, data)
        decoded = await asyncio.to_thread(decode, name, data)
        if (text := await confirmed_text(name, data, decoded)) is not None:
            draft.sheets[name] = await asyncio.to_thread(read_sheet, name, text)
            page.notify("evals")

    def change(name: str, value: object) -> None:
        setattr(draft, name, value)
        page.notify("evals_shown")

    def refuse() -> None:
        raise LimitExceededError(t("library.too_large", mb=MAX_UPLOAD_BYTES // 2**20))

    lines = kit.field("", draft.lines, True, False, t("evals.lines_hint"), "table-lines")
    lines.classes("evals-lines").on_value_change(lambda e: change("lines", e.value))
    if names := [case.name for case in saved_cases(page.project)]:
        draft.tests = [name for name in draft.tests if name in names]
        tests = ui.select(names, label=t("evals.saved_tests"), value=draft.tests, multiple=True)
        tests.props("outlined dense options-dense stack-label").classes("field")
        kit.testid(tests, "table-tests").on_value_change(lambda e: change("tests", e.value))
    for name, sheet in draft.sheets.items():
        _sheet(page, draft, name, sheet)
    with kit.box("hstack wrap"):
        upload = ui.upload(
            auto_upload=True, max_file_size=MAX_UPLOAD_BYTES, on_upload=receive, on_rejected=refuse
        )
        kit.testid(upload, "table-file").classes("hidden")
        pick = f"() => getHtmlElement({upload.id}).querySelector('input').click()"
        kit.button(t("evals.add_csv"), testid="table-csv").on("click", js_handler=pick)
        hint(t("evals.csv_hint")).classes("grow")
    preview_cases(page, draft)


def _sheet(page: Page, draft: TableDraft, name: str, sheet: Sheet) -> None:
    def remove() -> None:
        draft.sheets.pop(name, None)
        page.notify("evals")

    with kit.testid(kit.row(), "table-sheet"):
        ui.label(t("evals.sheet", name=name, count=len(sheet.cases))).classes("ellipsis grow")
        kit.icon_button("close", t("evals.remove"), remove, "table-sheet-remove")
    if sheet.ignored:
        ui.label(t("evals.ignored", columns=listed(sheet.ignored))).classes("callout amber")


def _column(page: Page, draft: TableDraft, index: int) -> None:
    setup = draft.variants[index]

    def remove() -> None:
        draft.variants = [each for each in draft.variants if each is not setup] or [TurnSetup()]
        page.notify("evals")

    with kit.testid(kit.row(), "table-column"):
        kit.chip(LETTERS[index], "blue")
        ui.label(describe(setup, draft.variants)).classes("verbatim grow")
        kit.button(t("evals.edit"), partial(_edit_column, page, draft, index), "quiet")
        if len(draft.variants) > 1:
            kit.icon_button("close", t("evals.remove"), remove, "table-column-remove")


async def _edit_column(page: Page, draft: TableDraft, index: int | None) -> None:
    place = len(draft.variants) if index is None else index

    def keep() -> None:
        draft.variants[place : place + 1] = [form.read()]
        page.notify("evals")
        dialog.close()

    setup = TurnSetup() if index is None else draft.variants[index].model_copy(deep=True)
    logged = await _logged_instructions(page)
    with roomy_dialog(t("evals.column", letter=LETTERS[place])) as dialog:
        form = VariantForm(page, setup, written_texts(page, logged), with_fault=True)
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            kit.button(t("common.ok"), keep, "primary", "variant-keep")


async def _logged_instructions(page: Page) -> dict[str, str]:
    """Returns what each agent was last told, in this session or else in a recent one.

    Only a log holds the instruction of a watched program, or one that a function gives.
    """
    calls, project = page.view.fold(Calls).of_agents, page.project
    agents = page.info.root.walk() if page.info else ()
    if not calls and any(node.kind == "llm" and node.instruction is None for node in agents):
        infos = await project.store.infos(project.storage_name, page.user)
        for info in [each for each in infos if not each.parent_id][:_RECENT_SESSIONS]:
            log = await project.store.read(info.key)
            if calls := (await asyncio.to_thread(Calls, log)).of_agents:
                break
    return {call.agent: call.instruction for call in calls}


async def _start(page: Page, draft: TableDraft) -> None:
    drafted = await drafted_cases(page, draft)
    batch = Batch(
        user_id=page.user,
        cases=drafted.cases,
        variants=[with_armed_faults(page, each) for each in draft.variants],
        repeat=repeats_in(draft.repeat),
        at_once=draft.at_once,
        command=await command_of(page.project, page.session),
    )
    if await agreed(page, batch, batch.size):
        await start_table(page, batch)
