"""Save as test."""

from nicegui import ui

from webui.lab.evals.files import path_for
from webui.lab.evals.save import draft_test
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .evals.desk import show
from .subject import shown_session
from .widgets import hint


async def open_save_dialog(page: Page, session_id: str | None, seq: int | None = None) -> None:
    project = page.project
    session = project.session(page.user, session_id) if session_id else shown_session(page)
    info = await session.require()
    draft = await draft_test(session, seq)
    expect = draft.case.turns[-1].expect

    async def save() -> None:
        path = path_for(project, name.value)
        question = t("evals.replace_question", file=path.name)
        if path.exists() and not await kit.confirm(question, t("evals.replace")):
            return
        expect.answer_contains = [line.strip() for line in holds.value.splitlines() if line.strip()]
        expect.verdict = verdicts.value
        draft.save(path)
        kit.toast(t("evals.saved", file=f"evals/{path.name}"))
        project.lab_changed()
        show(page, "tests")
        dialog.close()

    with kit.dialog(t("evals.save_as_test")) as dialog:
        hint(t("evals.save_hint", count=len(draft.case.turns)))
        if project.can("run_command"):
            ui.label(t("watch.save_hint")).classes("callout amber")
        suggested = " ".join(filter(None, [info.title, info.label]))
        name = kit.field(t("evals.name"), suggested, testid="test-name").props("autofocus")
        name.on("focus", js_handler="() => document.activeElement.select()")
        kit.on_enter(name, save)
        quotes = "\n".join(expect.answer_contains)
        holds = kit.field(t("evals.must_hold"), quotes, multiline=True, testid="test-holds")
        kinds = ("matched", "partial", "disclosed", "unverified", "none")
        options = {kind: t(f"evals.verdict.{kind}") for kind in kinds}
        verdicts = ui.select(options, label=t("evals.verdict_required"), multiple=True)
        verdicts.props("outlined dense options-dense stack-label").classes("field")
        kit.testid(verdicts, "test-verdict").value = expect.verdict
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            kit.button(t("common.save"), save, "primary", "test-save")
