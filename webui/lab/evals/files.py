"""Where an app's tests are kept: `evals/NAME.yaml`, each beside its `NAME.recording.json`."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from webui.base.errors import SettingsError, TurnscopeError
from webui.base.files import write_whole
from webui.base.keys import redact
from webui.base.records import Record
from webui.base.yaml_files import (
    FileFormatError,
    dump_yaml,
    first_problem,
    parse_yaml,
    read_text,
)
from webui.experiments.recording import Recording
from webui.hosting.project import Project
from webui.log.content import Part

from ..judge import Opinion
from .adk_files import find_adk_files, is_adk_file, read_adk_cases
from .case import EvalCase
from .cases import Case, cases_in
from .old_recordings import add_attached_texts

_RECORDING_VERSION = 2
_HEADER = "# A Turnscope test. Run it with `turnscope eval APP_DIR`; add --live for a real model.\n"


class RecordedTurn(Recording):
    attachments: list[Part] = Field(default_factory=list)
    opinions: list[Opinion] = Field(default_factory=list)
    """What a judge said of the turn, so that a recorded run need not ask again."""


def _known_version(given: Any) -> Any:
    if isinstance(given, int) and given > _RECORDING_VERSION:
        raise ValueError(f"version {given} needs a newer Turnscope than this one")
    return given


class _RecordingFile(Record):
    version: Annotated[int, BeforeValidator(_known_version)]
    turns: list[RecordedTurn]
    pieces: list[Any]
    """Each message and tool of the requests, once. A request lists their positions."""


def evals_folder(project: Project) -> Path:
    """Bundled apps are installed files, so their tests go with their data."""
    return (project.data_dir if project.folder.bundled else project.folder.path) / "evals"


def find_tests(project: Project) -> list[Path]:
    files = evals_folder(project).glob("[!.]*")
    return sorted(path for path in files if path.suffix.lower() in (".yaml", ".yml"))


def saved_cases(project: Project) -> list[Case]:
    """Our tests, and then the cases of ADK's eval files."""
    adks = [case for path in find_adk_files(project.folder.path) for case in read_adk_cases(path)]
    uses: Counter[str] = Counter()
    for case in adks:  # Results go by name, and two folders may hold files of one name.
        uses[case.name] += 1
        if uses[case.name] > 1:
            case.name += f" ({uses[case.name]})"
    return [*cases_in(find_tests(project)), *adks]


def choose_cases(
    project: Project, names: Sequence[str], *, is_live: bool
) -> tuple[list[Case], str | None]:
    """Returns the named tests, or else all, and a sentence about any that were left out.

    A test that is named twice runs twice.
    """
    known = saved_cases(project)
    cases = [case for name in names for case in _named(name, known)] or known
    if not cases:
        raise SettingsError(
            f"There is nothing to run: {evals_folder(project)} holds no .yaml file, "
            "and the app has no .evalset.json or .test.json file.",
            remedy='Run `turnscope save-test`, or press "Save as test" under an answer.',
        )
    files = dict.fromkeys(Path(case.adk_file).name for case in cases if case.adk_file)
    if is_live or not files:
        return cases, None
    problem = f"ADK's eval files have no recording, and so run only live: {', '.join(files)}."
    if names or all(case.adk_file for case in cases):
        raise SettingsError(problem, remedy="Use --live, which calls the model and runs the tools.")
    return [case for case in cases if not case.adk_file], f"{problem} They are left out."


def _named(name: str, known: list[Case]) -> list[Case]:
    if is_adk_file(path := Path(name)) and path.is_file():
        return read_adk_cases(path)
    named = [c for c in known if path.name in (c.name, c.file, Path(c.adk_file or "").name)]
    if not (named and path.name):
        listed = ", ".join(case.name for case in known)
        remedy = f"The tests are: {listed}." if known else "The app has none."
        raise SettingsError(f"No test is named {name!r}.", remedy=remedy)
    return named


def path_for(project: Project, name: str) -> Path:
    """Whatever the name holds, the file stays in the folder."""
    stem = "-".join(re.findall(r"\w+", name.lower()))[:60].rstrip("-")
    if not stem:
        raise TurnscopeError("The test needs a name.", remedy="Use letters or digits.")
    return evals_folder(project) / f"{stem}.yaml"


def recording_path(test: Path) -> Path:
    return test.with_suffix(".recording.json")


def read_case(path: Path) -> EvalCase:
    return parse_yaml(EvalCase, read_text(path), path)


def write_case(path: Path, case: EvalCase) -> None:
    data = case.model_dump(mode="json", exclude_defaults=True)
    for turn in data["turns"]:
        expect = turn.get("expect", {})
        if len(expect.get("verdict", ())) == 1:
            [expect["verdict"]] = expect["verdict"]
    write_whole(path, _HEADER + dump_yaml({"version": case.version} | data))


def read_recordings(test: Path) -> list[RecordedTurn]:
    """Empty when the test has no recording."""
    path = recording_path(test)
    if not path.exists():
        return []
    text = read_text(path)
    try:
        stored = _RecordingFile.model_validate_json(text)
        for request in _requests(stored.turns):
            for key, positions in request.items():
                request[key] = [stored.pieces[position] for position in positions]
        if stored.version < _RECORDING_VERSION:
            add_attached_texts((turn, turn.attachments) for turn in stored.turns)
    except ValidationError as error:
        raise FileFormatError(path, f"{first_problem(error)[1]} Record it again.") from error
    except (LookupError, TypeError) as error:
        raise FileFormatError(path, "a request is damaged. Record it again.") from error
    return stored.turns


def write_recordings(
    test: Path, turns: list[RecordedTurn], opinions: Iterable[Opinion] = ()
) -> None:
    """Each opinion takes the place of its turn's earlier one on that criterion."""
    turns = [turn.model_copy(deep=True) for turn in turns]
    for opinion in opinions:
        turn = turns[opinion.turn - 1]
        turn.opinions = [each for each in turn.opinions if each.criterion != opinion.criterion]
        turn.opinions.append(opinion.model_copy(update={"usage": None, "base_url": None}))
    pieces: dict[str, int] = {}
    for request in _requests(turns):
        for key, items in request.items():
            request[key] = [pieces.setdefault(json.dumps(each), len(pieces)) for each in items]
    stored = _RecordingFile(
        version=_RECORDING_VERSION, turns=turns, pieces=[*map(json.loads, pieces)]
    )
    text = stored.model_dump_json(by_alias=True, exclude_defaults=True, indent=1)
    write_whole(recording_path(test), f"{redact(text)}\n")


def _requests(turns: list[RecordedTurn]) -> list[dict[str, Any]]:
    return [reply.request for turn in turns for reply in turn.replies if reply.request]
