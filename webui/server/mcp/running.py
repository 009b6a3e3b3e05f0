"""The MCP tools that run the user's code. Their docstrings are what an assistant is told."""

from typing import Annotated, Any

from pydantic import Field

from webui.base.errors import SettingsError, TurnscopeError
from webui.experiments.setup import TurnSetup
from webui.hosting.jobs import Job
from webui.hosting.project import Project
from webui.hosting.reading import LAST
from webui.insights.report import DATA_NOTICE, block, name_of, quoted
from webui.lab.evals.batch import SavedTestRun
from webui.lab.evals.files import choose_cases
from webui.lab.evals.runner import Mode, runs_tools
from webui.lab.evals.save import save_session
from webui.lab.rerun import Rerun
from webui.lab.sweep import Sweep
from webui.log.content import Content
from webui.log.turns import Turns

from .reading import shown
from .workspace import App, SessionId, UserId, Workspace

_USER = "user"
_REPORT_CHARS = 3000
_SWEEP_KEY = (
    "recovered: a retry worked. admitted: the answer says that the tool failed. "
    "silent: it does not. invented: it answers with nothing behind it."
)

Model = Annotated[
    str | None, Field(description="A model for every agent. `demo` plays the app's demo.yaml.")
]
RealTools = Annotated[
    bool, Field(description="Let the agent's real tools run again, with their side effects.")
]
InTurn = Annotated[int | None, Field(description="Any row of the turn. The default is the last.")]


class RunningTools:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def send_message(
        self,
        message: Annotated[str, Field(pattern=r"\S")],
        session_id: Annotated[str | None, Field(description="Leave it out for a new one.")] = None,
        model: Model = None,
        app: App = None,
        user_id: UserId = None,
    ) -> str:
        """Sends the agent a message, and shows the session.

        It runs the user's code: the agent calls its model, and its real tools run.
        """
        known = await self._workspace.session(app, session_id, user_id) if session_id else None
        project = await _as_edited(known.project if known else self._workspace.project(app))
        await project.require("choose_model" if model else "chat")
        session = known or await project.create_session(user_id or _USER)
        run = Rerun(session, [])
        try:
            await run.start(Content.from_text(message), TurnSetup(model=model))
        except TurnscopeError:
            if not known:
                await session.delete()
            raise
        is_paused = (await run.finish()).outcome == "paused"
        waits = ["The turn waits for the user, who can answer in the page."] * is_paused
        warnings = [f"Warning: {quoted(each)}" for each in project.warnings]
        return "\n".join([await shown(self._workspace, session), *waits, *warnings])

    async def sweep_turn(
        self,
        session_id: SessionId = LAST,
        row: InTurn = None,
        real_tools: RealTools = False,
        model: Model = None,
        app: App = None,
        user_id: UserId = None,
    ) -> str:
        """Runs a turn again with each of its tools failing, empty and timing out.

        It runs the user's code, and calls the model three times or more for each tool. Tools give
        their recorded results, and a new call is held back unless real_tools is true.
        """
        session = await self._workspace.session(app, session_id, user_id)
        project = await _as_edited(session.project)
        await project.require("replay")
        turns = Turns(await session.read())
        live = [each for each in turns if not each.rewound]
        turn = turns.holding(row) if row else live[-1] if live else None
        if not (turn and (sweep := Sweep.plan(session, turn)).tasks):
            raise SettingsError("That turn used no tool, so there is nothing to break.")
        sweep.allow_live, sweep.model = real_tools, model
        await sweep.start(project)
        await _finish(project, sweep)
        lines = [DATA_NOTICE, f"Turn {sweep.turn_number} of {name_of(session.id)}. {_SWEEP_KEY}"]
        for cell in sweep.tasks:
            said = cell.failure.message if cell.failure else cell.text
            lines.append(f"{name_of(cell.label)}: {cell.status} {quoted(said, 300)}")
            if cell.held_back:
                lines.append(f"  {cell.held_back} calls had no recording, and were not run.")
            if cell.session_id:
                link = self._workspace.link(
                    project, project.session(sweep.user_id, cell.session_id)
                )
                lines.append(f"  session {cell.session_id} {link}")
        return "\n".join(lines)

    async def save_test(
        self,
        name: str,
        session_id: SessionId = LAST,
        row: InTurn = None,
        replace: Annotated[bool, Field(description="Overwrite a test of this name.")] = False,
        app: App = None,
        user_id: UserId = None,
    ) -> str:
        """Saves a session, up to a turn, as a test that expects what happened in it.

        It imports the user's code, and writes a YAML file and a recording to the evals folder.
        """
        session = await self._workspace.session(app, session_id, user_id)
        project = await _as_edited(session.project)
        path, warnings = await save_session(session, name, through_seq=row, replace=replace)
        link = self._workspace.link(project, session, panel="evals")
        saved = block(path.read_text(encoding="utf-8")[:_REPORT_CHARS])
        return "\n".join([DATA_NOTICE, f"Saved {path}:", *saved, *warnings, f"In the page: {link}"])

    async def run_tests(
        self,
        names: Annotated[list[str] | None, Field(description="The default is all.")] = None,
        real_tools: RealTools = False,
        live_model: Annotated[bool, Field(description="Call the model. Needs real_tools.")] = False,
        app: App = None,
    ) -> str:
        """Runs the saved tests. It runs the user's code, on recorded replies and tool results.

        To test a change to a tool's code, set real_tools.
        """
        project = await _as_edited(self._workspace.project(app))
        mode: Mode = "live" if live_model else "real_tools" if real_tools else "recorded"
        if runs_tools(project, mode) and not real_tools:
            raise SettingsError(
                "These tests would run the agent's real tools.",
                remedy="If that is safe, set real_tools to true.",
            )
        cases, left_out = choose_cases(project, names or [], is_live=live_model)
        batch = SavedTestRun(user_id=_USER, cases=cases, mode=mode)
        await batch.start(project)
        await _finish(project, batch)
        passed = sum(each.status == "passed" for each in batch.tasks)
        lines = [DATA_NOTICE, f"{passed} of {len(batch.tasks)} passed.", left_out]
        if not real_tools:
            lines.append("No tool was run, so a change to a tool's code was not tested.")
        for trial in batch.tasks:
            result = await batch.result(project, trial)
            lines += [f"{name_of(result.name)}: {trial.status}"]
            lines += block(result.report()[:_REPORT_CHARS], "  ")
            for judge in dict.fromkeys(each.model for each in result.opinions):
                lines.append(f"  Its judged checks are the opinion of {name_of(judge)}.")
            if trial.status != "passed" and trial.measures:
                run = await batch.session(project, trial, f"Test {result.name}")
                lines.append(f"  session {run.id} {self._workspace.link(project, run)}")
        lines.append(f"In the page: {self._workspace.link(project, panel='evals')}")
        return "\n".join(filter(None, lines))


async def _as_edited(project: Project) -> Project:
    if project.app:
        await project.app.catch_up_with_edits()
    return project


async def _finish(project: Project, job: Job[Any]) -> None:
    """Waits for the job, and stops it if the client cancels the call."""
    try:
        await project.jobs.wait(job)
    finally:
        project.jobs.stop(job)
