"""Several tests run one after another, as a job."""

from functools import partial

from pydantic import Field

from webui.hosting.jobs import Job, Task
from webui.hosting.project import Project

from .files import evals_folder
from .results import EvalResult
from .runner import Mode, run_test


class BatchTest(Task):
    file: str
    """Its name in the evals folder."""
    result: EvalResult | None = None
    turn: tuple[int, int] | None = Field(default=None, exclude=True)
    """While it runs: the number of its turn, and how many it has."""


class Batch(Job[BatchTest]):
    kind = "tests"

    mode: Mode

    async def start(self, project: Project) -> None:
        await project.jobs.start(self, partial(self._run, project))

    async def _run(self, project: Project, test: BatchTest) -> None:
        def on_turn(number: int, count: int) -> None:
            test.turn = number, count
            project.lab_changed()

        test.result = await run_test(project, evals_folder(project) / test.file, self.mode, on_turn)
