"""Says what a batch will do, and starts it."""

from nicegui import ui

from webui.base.errors import SettingsError
from webui.base.text import clip
from webui.experiments.setup import TurnSetup
from webui.lab.evals.batch import Batch
from webui.lab.evals.cases import Case, checks_not_applied
from webui.lab.evals.runner import Mode, calls_a_model, runs_tools
from webui.log.turns import Turn
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import number
from webui.ui.render.i18n import listed, t

from ..subject import read_turn, shown_session
from ..widgets import allow_live_checkbox, armed_hint, hint
from .desk import Look, desk_of, show


def tools_that_run(page: Page, mode: Mode = "live") -> str:
    if not runs_tools(page.project, mode):
        return t("evals.no_tool_runs")
    tools = page.info.tools if page.info else ()
    return (
        t("evals.tools_run", tools=clip(listed(tools), 300)) if tools else t("evals.any_tools_run")
    )


def plan_of(page: Page, batch: Batch, runs: int) -> str:
    if all(case.turn for case in batch.cases):
        tools = t(
            "evals.new_calls_run"
            if any(each.allow_live for each in batch.variants)
            else "evals.tools_replayed"
        )
    else:
        tools = tools_that_run(page, batch.mode)
    cost = "evals.calls_the_model" if calls_a_model(batch.mode) else "evals.calls_no_model"
    return f"{t(cost, count=runs, runs=number(runs))} {tools}"


def with_armed_faults(page: Page, setup: TurnSetup) -> TurnSetup:
    """A tool that the page shows as broken must not run."""
    return setup.model_copy(update={"faults": [*setup.faults, *page.controls.faults]})


def repeats_in(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 10 and int(text)):
        raise SettingsError(t("evals.bad_repeat"))
    return int(text)


async def agreed(page: Page, batch: Batch, runs: int) -> bool:
    await batch.check(page.project)
    with kit.dialog(t("evals.start_question")) as asked:
        kit.testid(ui.label(plan_of(page, batch, runs)), "evals-plan")
        if batch.command:
            command = ui.label(t("evals.command", command=batch.command)).classes(
                "verbatim private"
            )
            kit.testid(command, "evals-command")
        if kinds := checks_not_applied(batch.cases):
            ui.label(t("evals.not_applied", criteria=listed(kinds))).classes("callout amber")
        if page.project.scripted and not all(each.model for each in batch.variants):
            hint(t("evals.scripted"))
        if not batch.tasks:
            armed_hint(page)
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), asked.close, testid="cancel").props("autofocus")
            kit.button(t("evals.start"), lambda: asked.submit(True), "primary", "confirm")
    return bool(await asked)


async def start_table(page: Page, batch: Batch) -> None:
    await batch.start(page.project)
    desk_of(page).look = Look(batch.id)
    show(page, "results")


def _tokens_a_run(turn: Turn) -> int | None:
    """Unknown if a reply was replayed, since that cost nothing."""
    calls = (event.turnscope.model_call for event in turn.events)
    if any(call and call.origin == "replayed" for call in calls):
        return None
    return sum(run.tokens or 0 for run in turn.runs)


async def open_repeat_dialog(page: Page, seq: int) -> None:
    """Run 10 times. A source that cannot replay is sent the message afresh."""
    await page.project.require("chat")
    session = shown_session(page)
    turn, can_replay = await read_turn(page, seq), page.project.can("replay")

    async def start() -> None:
        setup = with_armed_faults(page, TurnSetup())
        batch = Batch(user_id=page.user, cases=[], variants=[setup], repeat=repeats_in(times.value))
        if allow_live:
            setup.allow_live = bool(allow_live.value)
            batch.cases, batch.session_id = [Case.repeating(session.id, turn)], session.id
        else:
            batch.cases = [Case.asking(turn.message.text if turn.message else "")]
        await start_table(page, batch)
        dialog.close()

    with kit.dialog(t("evals.repeat_title", turn=turn.started.number)) as dialog:
        hint(t("evals.repeat_hint") if can_replay else tools_that_run(page))
        if tokens := _tokens_a_run(turn):
            kit.testid(hint(t("evals.repeat_cost", tokens=number(tokens))), "repeat-cost")
        times = kit.field(t("evals.runs"), "10", testid="repeat-times")
        armed_hint(page)
        allow_live = allow_live_checkbox(page.project) if can_replay else None
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            press = kit.one_at_a_time(start)
            kit.button(t("evals.start"), press, "primary", "repeat-start").props("autofocus")
