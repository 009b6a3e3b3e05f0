"""The rows of a table: saved tests, a stored turn, typed lines, or a spreadsheet's rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field

from webui.base.keys import redact
from webui.base.records import Record
from webui.base.text import clip
from webui.experiments.setup import ForkPoint
from webui.log.turns import Turn

from .adk_scores import AdkScores
from .case import SOUND_ANSWER, EvalCase, EvalTurn, Expectation

_NAME_CHARS = 80


class Case(Record):
    """One row of a table. It has one of `file`, `test`, `turn` and `problem`."""

    name: str
    file: str | None = None
    """A saved test's name in the evals folder."""
    test: EvalCase | None = None
    turn: ForkPoint | None = None
    problem: str | None = None
    """Why it cannot be run."""
    adk_file: str | None = None
    """The path of the ADK eval file that it is from. Such a case runs only live."""
    adk_scores: AdkScores | None = None
    not_applied: list[str] = Field(default_factory=list)
    """What ADK or promptfoo would check, and a run here cannot. Such a case does not pass."""

    @classmethod
    def asking(cls, message: str, expect: Expectation = SOUND_ANSWER, name: str = "") -> Self:
        test = EvalCase(turns=[EvalTurn(user=message, expect=expect)])
        return cls(name=redact(name) or short(redact(message)), test=test)

    @classmethod
    def repeating(cls, session_id: str, turn: Turn) -> Self:
        """All of the turn happens anew, after the same history."""
        message = turn.message
        point = ForkPoint(session_id=session_id, seq=message.seq if message else turn.started.seq)
        name = short(message.text) if message else ""
        return cls(name=name or f"#{point.seq}", turn=point)


def cases_in(files: Iterable[Path]) -> list[Case]:
    return [Case(name=path.stem, file=path.name) for path in files]


def checks_not_applied(cases: Iterable[Case]) -> list[str]:
    """Returns each kind of check that keeps one of the cases from passing."""
    kinds = (each.partition(":")[0] for case in cases for each in case.not_applied)
    return list(dict.fromkeys(kinds))


def short(text: str) -> str:
    return clip(" ".join(text.split()), _NAME_CHARS)
