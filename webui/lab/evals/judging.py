"""The judge of one run of a test. It keeps each opinion, and asks only for those that it lacks."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from webui.base.errors import TurnscopeError
from webui.hosting.project import Project
from webui.log import Entry

from ..judge import JUDGE_VARIABLE, Opinion, ask_judge, judge_settings


@dataclass(frozen=True, slots=True)
class Question:
    """What the judge is asked about: the last turn of this log."""

    turn: int
    log: Sequence[Entry]
    answer: str


class RunJudge:
    def __init__(self, project: Project, opinions: list[Opinion], recorded: Iterable[Opinion] = ()):
        """Every opinion that is used is added to `opinions`, even one that is of no use."""
        self._project = project
        self._opinions = opinions
        self._recorded = {(each.turn, each.criterion, each.answer_hash): each for each in recorded}

    async def opinion(self, about: Question, criterion: str, model: str | None = None) -> Opinion:
        """Raises if the judge fails or answers nonsense. `model` is an eval file's own judge."""
        answer_hash = hashlib.sha256(about.answer.encode()).hexdigest()[:16]
        opinion = self._recorded.get((about.turn, criterion, answer_hash))
        if opinion is None:
            settings = judge_settings(self._project, default=model)
            opinion = await ask_judge(settings, about.log, criterion)
            opinion.turn, opinion.answer_hash = about.turn, answer_hash
        self._opinions.append(opinion)
        if opinion.problem or opinion.is_met is None:
            raise TurnscopeError(
                f"The judge {opinion.model} gave no opinion. {opinion.problem}",
                remedy=f"Run it again, or name a more capable model in {JUDGE_VARIABLE}.",
            )
        return opinion


def reasons_of(opinion: Opinion) -> str:
    return "\n".join(map(str, opinion.findings))
