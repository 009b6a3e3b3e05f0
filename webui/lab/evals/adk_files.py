"""Reads ADK's `*.evalset.json` and `*.test.json` as our cases. It needs no google-adk."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AliasChoices, ConfigDict, Field, field_validator

from webui.base.foreign_json import BadJsonError, load, validate
from webui.base.records import Record
from webui.base.yaml_files import FileFormatError, read_text
from webui.log.content import FunctionCall
from webui.log.pending import QUESTIONS

from .adk_judged import RUBRIC_TYPES, Rubric, judged_scores
from .adk_scores import RESPONSE_MATCH, TRAJECTORY, AdkScores, Criterion, Reference
from .case import SOUND_ANSWER, EvalCase, EvalTurn, Expectation
from .cases import Case

_SUFFIXES = (".evalset.json", ".test.json")

_CONFIG_FILE = "test_config.json"
_DEFAULT_CRITERIA: dict[str, Any] = {TRAJECTORY: 1.0, RESPONSE_MATCH: 0.8}
_TEST_FOLDERS = ("eval", "evals", "tests")
"""Where ADK's samples and templates keep these files, in the app's folder or beside it."""


class _Foreign(Record):
    model_config = ConfigDict(extra="ignore")


Model = TypeVar("Model", bound=_Foreign)


class _Call(_Foreign):
    name: str = Field(validation_alias=AliasChoices("name", "tool_name"))
    args: dict[str, Any] | None = Field(None, validation_alias=AliasChoices("args", "tool_input"))


class _Part(_Foreign):
    text: str | None = None
    thought: bool | None = None
    function_call: _Call | None = None


class _Content(_Foreign):
    parts: list[_Part] | None = None


class _Event(_Foreign):
    content: _Content | None = None


class _Steps(_Foreign):
    tool_uses: list[_Call] = Field(default_factory=list)
    invocation_events: list[_Event] = Field(default_factory=list)


class _Invocation(_Foreign):
    user_content: _Content
    final_response: _Content | None = None
    intermediate_data: _Steps | None = None
    rubrics: list[Rubric] | None = None

    @property
    def reference(self) -> Reference:
        steps = self.intermediate_data or _Steps()
        parts = (p for e in steps.invocation_events if e.content for p in e.content.parts or ())
        calls = [*steps.tool_uses, *(part.function_call for part in parts if part.function_call)]
        answer = self.final_response.parts or [] if self.final_response else []
        return Reference(
            calls=[
                FunctionCall(name=call.name, args=call.args or {})
                for call in calls
                if call.name not in QUESTIONS
            ],
            answer="\n".join(part.text for part in answer if part.text and not part.thought),
        )


class _Start(_Foreign):
    user_id: str | None = None
    state: dict[str, Any] | None = None


class _Case(_Foreign):
    eval_id: str
    conversation: list[_Invocation] | None = None
    session_input: _Start | None = None
    rubrics: list[Rubric] | None = None
    final_session_state: Any = None


class _EvalSet(_Foreign):
    eval_cases: list[_Case]


class _OldTurn(_Foreign):
    query: str
    reference: str | None = None
    expected_tool_use: list[_Call] | None = None


class _OldCase(_Foreign):
    name: str
    data: list[_OldTurn]
    initial_session: _Start | None = None


class _Config(_Foreign):
    criteria: dict[str, Criterion] = Field(default=_DEFAULT_CRITERIA, validate_default=True)

    @field_validator("criteria", mode="before")
    @classmethod
    def _from_bare_thresholds(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            name: each if isinstance(each, dict) else {"threshold": each}
            for name, each in (given or _DEFAULT_CRITERIA).items()
        }


def is_adk_file(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def find_adk_files(app_folder: Path) -> list[Path]:
    """Those beside the app's folder count only in a project of its own, as a sample is."""
    is_project = (app_folder.parent / "pyproject.toml").is_file()
    homes = [app_folder, *([app_folder.parent] if is_project else [])]
    found = list(app_folder.glob("*.json"))
    for folder in (home / name for home in homes for name in _TEST_FOLDERS):
        found += (Path(at, name) for at, _, names in os.walk(folder) for name in names)
    return sorted(filter(is_adk_file, found))


def read_adk_cases(path: Path) -> list[Case]:
    """A file that cannot be read gives one case, whose run says why."""
    config_path, criteria = path.with_name(_CONFIG_FILE), _Config().criteria
    try:
        if config_path.is_file():
            criteria = _read(config_path, _Config).criteria
        if not (given := _read(path, _EvalSet).eval_cases):
            raise FileFormatError(path, "it holds no eval case.")
    except FileFormatError as error:
        return [Case(name=path.name, adk_file=str(path), problem=str(error))]
    return [_convert(each, path, criteria) for each in given]


def _read(path: Path, model: type[Model]) -> Model:
    try:
        data = load(read_text(path).encode())
        if model is _EvalSet and isinstance(data, list):
            data = {"eval_cases": list(_from_first_format(data, path.name.partition(".")[0]))}
        return validate(model, data)
    except BadJsonError as error:
        raise FileFormatError(path, str(error)) from error


def _from_first_format(items: list[Any], name: str) -> Iterator[_Case]:
    """Before ADK 1.0, a set was a list of cases, and a test a list of turns."""
    is_set = all(isinstance(item, dict) and "data" in item for item in items)
    for item in items if is_set else [{"name": name, "data": items}]:
        old = validate(_OldCase, item)
        turns = [
            _Invocation(
                user_content=_Content(parts=[_Part(text=turn.query)]),
                final_response=_Content(parts=[_Part(text=turn.reference)]),
                intermediate_data=_Steps(tool_uses=turn.expected_tool_use or []),
            )
            for turn in old.data
        ]
        yield _Case(eval_id=old.name, conversation=turns, session_input=old.initial_session)


def _convert(given: _Case, path: Path, criteria: dict[str, Criterion]) -> Case:
    case = Case(name=f"{path.name}:{given.eval_id}", adk_file=str(path))
    if not given.conversation:
        case.problem = "It has no `conversation`. A simulated user is ADK's alone."
        return case
    messages = [turn.user_content.parts or [] for turn in given.conversation]
    if not all(parts and all(part.text for part in parts) for parts in messages):
        case.problem = "One of its messages is not plain text, which a test cannot send."
        return case
    references = [turn.reference for turn in given.conversation]
    rubrics = [[*(given.rubrics or ()), *(turn.rubrics or ())] for turn in given.conversation]
    judged = judged_scores(criteria, [each.answer for each in references], rubrics)
    applied = [TRAJECTORY, RESPONSE_MATCH, *(each.name for each in judged)]
    not_applied = case.not_applied = [name for name in criteria if name not in applied]
    types = [RUBRIC_TYPES[name] for name in applied if name in RUBRIC_TYPES]
    if any(each.type not in types for turn in rubrics for each in turn):
        not_applied.append("rubrics")
    # A judge's word alone must not pass an answer that would fail with no check at all.
    has_rule = TRAJECTORY in criteria or RESPONSE_MATCH in criteria
    expect = SOUND_ANSWER if judged and not has_rule else Expectation()
    if given.final_session_state:
        not_applied.append("final_session_state")
    start = given.session_input or _Start()
    turns: list[EvalTurn] = []
    for parts in messages:
        text = "\n".join(part.text or "" for part in parts)
        turns.append(EvalTurn(user=text, state={} if turns else start.state or {}, expect=expect))
    case.test = EvalCase(user_id=start.user_id or "user", turns=turns)
    case.adk_scores = AdkScores(
        references=references,
        judged=judged,
        trajectory=criteria.get(TRAJECTORY),
        response_match=criteria.get(RESPONSE_MATCH),
    )
    return case
