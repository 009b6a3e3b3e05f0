"""Cases down, variants across, each run several times: the one job behind every kind of eval."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import Field, TypeAdapter

from webui.base.errors import LimitExceededError, SettingsError
from webui.base.limits import MAX_RUNS
from webui.base.text import clip
from webui.experiments.setup import TurnSetup
from webui.hosting.jobs import Job, Task
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.log.storage.dump import SessionDump

from ..judge import Opinion
from .cases import Case
from .commands import command_taking_messages, state_naming
from .files import evals_folder
from .results import Difference, EvalResult, Measures, Status
from .runner import Mode, calls_a_model, run_again, run_test
from .variants import LETTERS, check_variant

_RESULT = TypeAdapter(EvalResult)
_GLIMPSE_CHARS = 160


class Trial(Task):
    """One run. Its whole result and its session are stored with it, and not held in memory."""

    case: int
    variant: int
    round: int
    """The three count from 0."""
    ending: Status | None = None
    measures: Measures | None = None
    judged: list[Opinion] = Field(default_factory=list)
    """The judge's opinions, with their cost and without their words."""
    reason: Difference | None = None
    """The first check that failed, shortened."""
    glimpse: str = ""
    """The start of the answer, or else of the error."""
    turn: tuple[int, int] | None = Field(default=None, exclude=True)
    """While it runs: the number of its turn, and how many it has."""

    @property
    def status(self) -> Status | Literal["waiting", "running", "stopped"]:
        if self.state == "done" or self.state == "crashed":
            return self.ending if self.ending and not self.failure else "error"
        return self.state

    @property
    def is_owed(self) -> bool:
        """Whether going on with the batch would run it."""
        return self.status in ("stopped", "provider")


Watcher = Callable[[Trial, EvalResult | None], None]
"""It is told of each turn that begins, and then of the run's result."""


class Batch(Job[Trial]):
    kind = "table"

    cases: list[Case]
    variants: list[TurnSetup] = Field(default_factory=lambda: [TurnSetup()])
    repeat: int = Field(default=1, ge=1)
    mode: Mode = "live"
    at_once: int = Field(default=1, ge=1)
    session_id: str | None = None
    """The session whose turn is run again, if that is the case."""
    command: str | None = None
    """In a watched folder, the command that gets each message. A saved test names its own."""

    @property
    def size(self) -> int:
        return len(self.cases) * len(self.variants) * self.repeat

    async def check(self, project: Project) -> None:
        """Raises for what would keep every run from telling anything."""
        if not self.size:
            raise SettingsError(
                "There is nothing to run.", remedy="Add a case.", case="nothing_to_run"
            )
        if self.size > MAX_RUNS or len(self.variants) > len(LETTERS):
            raise LimitExceededError(
                f"This takes {self.size:,} runs in {len(self.variants)} columns, "
                f"and the most is {MAX_RUNS:,} in {len(LETTERS)}.",
                remedy="Use fewer cases, variants or repeats.",
                case="runs",
            )
        is_live = calls_a_model(self.mode)
        await project.require("chat" if is_live and not self.session_id else "replay")
        if any(case.test for case in self.cases) and (self.command or project.can("run_command")):
            await project.require("run_command")
            self.command = command_taking_messages(project, self.command)
        else:
            self.command = None
        for setup in self.variants:
            await check_variant(project, setup, calls_a_model=is_live)

    async def start(
        self, project: Project, watcher: Watcher | None = None, *, in_history: bool = True
    ) -> Project:
        """Returns the project that keeps it. A round is done before the next, so that the
        columns of a batch that is stopped have had the same cases."""
        await self.check(project)
        self.tasks = [
            Trial(case=case, variant=variant, round=round)
            for round in range(self.repeat)
            for case in range(len(self.cases))
            for variant in range(len(self.variants))
        ]
        keeper = project if in_history else project.scratch()
        await keeper.jobs.start(self, partial(self._run, project, watcher), at_once=self.at_once)
        return keeper

    async def go_on(self, project: Project, watcher: Watcher | None = None) -> None:
        await self.check(project)
        perform = partial(self._run, project, watcher)
        await project.jobs.go_on(self, perform, lambda each: each.is_owed, at_once=self.at_once)

    def position_of(self, trial: Trial) -> int:
        return (trial.round * len(self.cases) + trial.case) * len(self.variants) + trial.variant

    async def result(self, project: Project, trial: Trial) -> EvalResult:
        """Without its session. One that has not ended has only an error to tell."""
        name = self.cases[trial.case].name
        if failure := trial.failure:
            return EvalResult(name, error=f"{failure.error_type}: {failure.message}")
        if trial.state != "done":
            return EvalResult(name, error="It was stopped before it ended.")
        stored = await project.jobs.part(self, self.position_of(trial), "result")
        result = _RESULT.validate_json(stored)
        result.not_applied = self.cases[trial.case].not_applied  # Release 0.2.0 stored none here.
        if trial.ending == "passed":  # What differed has been accepted since.
            result.differences = []
        return result

    async def dump(self, project: Project, trial: Trial) -> SessionDump:
        stored = await project.jobs.part(self, self.position_of(trial), "session")
        return SessionDump.model_validate_json(stored)

    async def session(self, project: Project, trial: Trial, title: str) -> HostedSession:
        """A run becomes a session only when someone wants to look at it, and only once."""
        dump = await self.dump(project, trial)
        session = project.session(self.user_id, f"run-{dump.id}")
        if await project.store.info(session.store_key) is None:
            dump.title = title
            if dump.fork:
                dump.fork.label = title
            await project.store.restore(session.store_key, dump)
            project.sessions_changed()
        return session

    async def _run(self, project: Project, watcher: Watcher | None, trial: Trial) -> None:
        def on_turn(number: int, count: int) -> None:
            trial.turn = number, count
            project.lab_changed()
            if watcher:
                watcher(trial, None)

        async def run() -> EvalResult:
            case, setup = self.cases[trial.case], self.variants[trial.variant]
            if case.problem:
                result = EvalResult(case.name, error=case.problem)
            elif case.turn:
                result = await run_again(project, self.user_id, case.turn, setup)
            else:
                test = case.test or evals_folder(project) / str(case.file)
                state = state_naming(self.command) if self.command else None
                result = await run_test(
                    project, test, self.mode, setup, on_turn, scores=case.adk_scores, state=state
                )
            result.name, result.not_applied = case.name, case.not_applied
            trial.parts = {"result": _RESULT.dump_json(replace(result, session=None)).decode()}
            if result.session:
                trial.parts["session"] = result.session.model_dump_json(exclude_none=True)
            return result

        # A store in memory works in its caller's thread, which must not be the page's.
        result = await project.require_driver().thread.run_tidily(run())
        trial.ending, trial.measures = result.status, result.measures if result.session else None
        details = (each.detail for each in result.differences)
        glimpse = result.error or result.swallowed or result.answer or next(details, "")
        trial.glimpse = clip(glimpse, _GLIMPSE_CHARS)
        trial.judged = [
            Opinion(model=each.model, base_url=each.base_url, usage=each.usage)
            for each in result.opinions
        ]
        trial.reason = next(map(_shortened, result.differences), None)
        if watcher:
            watcher(trial, result)


class SavedTestRun(Batch):
    """Saved tests, once each."""

    kind = "tests"

    async def start(
        self, project: Project, watcher: Watcher | None = None, *, in_history: bool = True
    ) -> Project:
        """Only each test's latest result is ever shown, so the runs before those are deleted."""
        shown: set[str] = set()
        for earlier in await project.jobs.history(SavedTestRun, self.user_id, -1):
            ended = {earlier.cases[t.case].name for t in earlier.tasks if t.state != "stopped"}
            if ended <= shown:
                await project.jobs.delete(earlier)
            shown |= ended
        return await super().start(project, watcher, in_history=in_history)


class Attempt(Batch):
    """One turn, once, with one change to its prompt or model."""

    kind = "attempt"


def _shortened(whole: Difference) -> Difference:
    expected, actual = (clip(each, _GLIMPSE_CHARS) for each in (whole.expected, whole.actual))
    return Difference(whole.turn, whole.kind, expected, actual)
