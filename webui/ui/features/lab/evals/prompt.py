"""The prompt loop: change the prompt, and see the new answer beside the old."""

import asyncio

from nicegui import ui

from webui.experiments.setup import TurnSetup
from webui.insights.calls import Calls
from webui.insights.compare import judgement_of
from webui.insights.verdicts import Verdict, last_verdict
from webui.lab.evals.batch import Attempt
from webui.lab.evals.cases import Case
from webui.lab.evals.sheets import Sheet
from webui.log.turns import Turn
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import listed, t
from webui.ui.render.templates import render

from ..subject import shown_session, why_disabled
from ..widgets import allow_live_checkbox, describe_fault, redraw_on_change
from .desk import desk_of, draft_of, show
from .results import open_run
from .starting import with_armed_faults
from .variant_form import VariantForm, written_texts
from .words import describe

_ATTEMPTS_SHOWN = 30


def edit_prompt(page: Page, seq: int) -> None:
    desk_of(page).prompt_at = page.session_id, seq
    show(page, "prompt")


def build(page: Page) -> None:
    def subject() -> Turn | str:
        return why_disabled(page) or _chosen_turn(page) or t("evals.prompt_empty")

    def draw(turn: Turn | str) -> object:
        return kit.empty(turn) if isinstance(turn, str) else _PromptLoop(page, turn)

    redraw_on_change(page, subject, draw, "session", "log", "running")


def _chosen_turn(page: Page) -> Turn | None:
    """The one that the user picked, or else the last that has ended."""
    session_id, seq = desk_of(page).prompt_at or (None, 0)
    ended = (turn for turn in reversed(page.feed.view.turns) if turn.ended and turn.message)
    if session_id == page.session_id:
        return next((turn for turn in ended if turn.started.seq <= seq), None)
    return next((turn for turn in ended if not turn.rewound), None)


class _PromptLoop:
    def __init__(self, page: Page, turn: Turn) -> None:
        self._page, self._desk, self._turn = page, desk_of(page), turn
        self._session = shown_session(page)
        self._case = Case.repeating(self._session.id, turn)
        self._attempts: dict[str, Attempt] = {}
        self._verdict: Verdict | None = None
        self._is_drawn = False
        self._place = kit.column()
        self._body = kit.html("")
        page.on("evals.attempt", self._act)
        page.watch(self._refresh, "lab")

    async def _draw_form(self) -> None:
        page, turn = self._page, self._turn
        await page.project.require("replay")
        log = await self._session.read(through=turn.entries[-1].seq)
        self._verdict = await asyncio.to_thread(last_verdict, log)
        calls = (await asyncio.to_thread(Calls, log)).of_agents
        logged = {call.agent: call.instruction for call in calls if call.seq > turn.started.seq}
        self._inherited = TurnSetup.of(await self._session.require())
        self._written = self._inherited.after(written_texts(page, logged))
        with self._place:
            ui.label(
                t("evals.prompt_of", turn=turn.started.number, message=self._case.name)
            ).classes("muted ellipsis")
            self._form = VariantForm(page, self._desk.prompt, self._written)
            self._allow_live = allow_live_checkbox(page.project)
            with kit.box("hstack wrap"):
                press = kit.one_at_a_time(self._try)
                self._button = kit.button(t("evals.try"), press, "primary", "prompt-run")
                kit.button(
                    t("evals.reset"), lambda: self._load(TurnSetup()), "quiet", "prompt-reset"
                )

    async def _refresh(self) -> None:
        page, project = self._page, self._page.project
        if not self._is_drawn:
            self._is_drawn = True
            await self._draw_form()
        stored = await project.jobs.history(Attempt, page.user, -1, session_id=self._session.id)
        attempts = [each for each in stored if each.cases[0].turn == self._case.turn]
        self._attempts = {each.id: each for each in attempts}
        shown = [
            (len(attempts) - index, each, await each.result(project, each.tasks[0]))
            for index, each in enumerate(attempts[:_ATTEMPTS_SHOWN])
        ]
        self._body.set_content(
            render(
                "evals/attempts.html",
                attempts=shown,
                describe=describe,
                written=self._written,
                answer=self._verdict.answer if self._verdict else "",
                judgement=judgement_of(self._verdict),
                armed=listed(map(describe_fault, page.controls.faults)),
            )
        )

    async def _try(self) -> None:
        setup = with_armed_faults(self._page, self._form.read())
        setup.allow_live = bool(self._allow_live.value)
        attempt = Attempt(
            user_id=self._page.user,
            session_id=self._session.id,
            cases=[self._case],
            variants=[setup],
        )
        await attempt.start(self._page.project)
        scroll = f"getHtmlElement({self._button.id})?.scrollIntoView({{block: 'start'}})"
        ui.run_javascript(f"setTimeout(() => {scroll}, 200)")

    async def _act(self, data: dict[str, str]) -> None:
        page, attempt = self._page, self._attempts[data["id"]]
        changes = attempt.variants[0].model_copy(
            deep=True, update={"faults": [], "allow_live": False}
        )
        match data["what"]:
            case "open":
                number = len(self._attempts) - list(self._attempts).index(attempt.id)
                title = t("evals.attempt_number", number=number)
                await open_run(page, attempt, attempt.tasks[0], title)
            case "stop":
                page.project.jobs.stop(attempt)
            case "edit":
                self._load(changes)
            case "promote":
                self._promote(changes.after(self._inherited))

    def _load(self, setup: TurnSetup) -> None:
        self._desk.prompt = setup
        self._page.notify("evals")

    def _promote(self, setup: TurnSetup) -> None:
        draft, message = draft_of(self._page), self._turn.message
        setup.first_session = None
        if setup not in draft.variants:
            draft.variants.append(setup)
        if message and message.text and not (draft.lines or draft.tests or draft.sheets):
            draft.sheets[self._case.name] = Sheet([Case.asking(message.text)])
        show(self._page, "table")
