"""Each saved test's latest result, and whether it still holds."""

from dataclasses import dataclass
from pathlib import Path

from webui.hosting.loading.edits import last_edit
from webui.hosting.project import Project

from .batch import SavedTestRun, Trial
from .files import evals_folder, recording_path


@dataclass(frozen=True, slots=True)
class Latest:
    batch: SavedTestRun
    trial: Trial
    is_stale: bool
    """True when the app's code or settings, the test or its recording have changed since."""


async def latest_results(project: Project, user_id: str) -> dict[str, Latest]:
    """By the case's name. A run that was stopped leaves the result before it standing."""
    found: dict[str, Latest] = {}
    app_edited = project.require_driver().last_edit()
    for batch in await project.jobs.history(SavedTestRun, user_id, -1):
        for trial in batch.tasks:
            case = batch.cases[trial.case]
            if case.name not in found and trial.state != "stopped":
                edited = max(app_edited, last_edit(_files_of(project, batch, trial)))
                found[case.name] = Latest(batch, trial, trial.is_over and edited > batch.created)
    return found


def _files_of(project: Project, batch: SavedTestRun, trial: Trial) -> list[Path]:
    case = batch.cases[trial.case]
    if case.file is None:
        return [Path(case.adk_file)] if case.adk_file else []
    path = evals_folder(project) / case.file
    # A recorded run that had to ask its judge has itself written to the recording.
    has_asked = any(each.usage for each in trial.judged)
    return [path] if has_asked or batch.mode in ("live", "record") else [path, recording_path(path)]
