"""Renews a test's recording, and with the user's consent the expectations that are out of date."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from webui.base.errors import TurnscopeError
from webui.base.files import write_whole
from webui.base.yaml_files import parse_yaml, read_text, with_value
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.verdicts import Verdict
from webui.log.storage.dump import SessionDump
from webui.log.turns import Turn

from .case import EvalCase, Expectation
from .files import write_recordings
from .matching import holds
from .results import Difference, DifferenceKind, EvalResult, NewExpectation
from .save import expectation_of, record_turn

_KEYS: dict[DifferenceKind, str] = {
    "calls": "calls",
    "answer": "answer_contains",
    "verdict": "verdict",
    "earlier": "earlier",
}
"""The checks that saving a test writes. Those that a person adds are never offered for change."""


def can_be_offered(result: EvalResult) -> bool:
    return all(each.kind in _KEYS for each in result.differences)


def new_expectations(
    differences: Iterable[Difference],
    old: Expectation,
    turn: Turn,
    verdict: Verdict | None,
    earlier: Iterable[tuple[str, Verdict]],
) -> Iterator[NewExpectation]:
    new = expectation_of(turn, verdict, earlier)
    still_held = [text for text in old.answer_contains if verdict and holds(verdict.answer, text)]
    new.answer_contains = list(dict.fromkeys([*still_held, *new.answer_contains]))
    before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
    failed = {_KEYS[each.kind]: each.turn for each in differences if each.kind in _KEYS}
    for key, number in failed.items():
        yield NewExpectation(number, key, before[key], after[key])


async def renew_recording(path: Path, session: HostedSession, result: EvalResult) -> None:
    reader = session.recordings()
    turns = (await reader.turns()).joined()
    write_recordings(path, [await record_turn(reader, each) for each in turns], result.opinions)


async def accept(project: Project, path: Path, result: EvalResult, run: SessionDump) -> None:
    """Changes those values in the file, and nothing else, and records the run that had them."""
    text = read_text(path)
    turns = parse_yaml(EvalCase, text, path).model_dump(mode="json")["turns"]
    for each in result.offer:
        if each.turn > len(turns) or turns[each.turn - 1]["expect"][each.key] != each.old:
            raise TurnscopeError(f"{path.name} has changed since this run.", remedy="Run it again.")
        text = with_value(text, ("turns", each.turn - 1, "expect", each.key), each.new)
    parse_yaml(EvalCase, text, path)
    session = project.scratch().session(run.user_id, run.id)
    await session.project.store.restore(session.store_key, run)
    await renew_recording(path, session, result)
    write_whole(path, text)
