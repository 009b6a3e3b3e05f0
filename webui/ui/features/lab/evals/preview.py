"""Shows the cases of a table that has not been started, as they were read."""

import asyncio

from webui.base.errors import TurnscopeError
from webui.insights.requests import as_line
from webui.lab.evals.case import SOUND_ANSWER
from webui.lab.evals.cases import Case, checks_not_applied
from webui.lab.evals.files import saved_cases
from webui.lab.evals.sheets import Sheet, read_lines
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of
from webui.ui.render.templates import render

from .desk import TableDraft


async def drafted_cases(page: Page, draft: TableDraft) -> Sheet:
    """Returns all of the draft's cases, and the unused columns of those that were typed."""
    typed = await asyncio.to_thread(read_lines, t("evals.typed_lines"), draft.lines)
    saved = await asyncio.to_thread(saved_cases, page.project) if draft.tests else []
    chosen = [case for case in saved if case.name in draft.tests]
    rows = [case for sheet in (typed, *draft.sheets.values()) for case in sheet.cases]
    return Sheet([*chosen, *rows], typed.ignored)


def preview_cases(page: Page, draft: TableDraft) -> None:
    async def refresh() -> None:
        try:
            sheet, problem = await drafted_cases(page, draft), None
        except TurnscopeError as error:
            sheet, problem = Sheet([]), str(problem_of(error))
        values = {"problem": problem, "not_applied": checks_not_applied(sheet.cases)}
        body.set_content(render("evals/preview.html", sheet=sheet, checks_of=_checks, **values))

    body = kit.html("")
    page.watch(refresh, "evals_shown")


def _checks(case: Case) -> list[str]:
    """Returns the checks of a row. A saved test shows only its name."""
    if not case.test or case.adk_file:
        return []
    expect = case.test.turns[-1].expect
    if expect == SOUND_ANSWER:
        return [t("evals.default_check")]
    given = expect.model_dump(mode="json", exclude_defaults=True, exclude={"promptfoo"})
    assertions = expect.promptfoo.items if expect.promptfoo else []
    own = (f"{name}: {as_line(value)}" for name, value in given.items())
    return [*own, *map(str, assertions), *case.not_applied]
