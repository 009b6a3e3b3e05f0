"""A figure that an answer states, and what became of it when it was checked."""

import re
from dataclasses import dataclass
from typing import Literal

from .figures import Mention
from .prose import clause_at, sentence_at
from .sources import Hit, Passage, Source, Wanted

Standing = Literal[
    "found",
    "computed",
    "common",
    "given",
    "missing",
    "wrong_sum",
    "wrong_row",
    "wrong_column",
    "wrong_currency",
    "wrong_sign",
    "wrong_count",
    "contradicted",
]
"""`common`: most numbers near it are in that result too. `given`: only the user, the instruction
or the state says so. `contradicted`: only the user says so, and a tool says otherwise."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Term:
    """A piece of a calculation, or of what a source says: an operand has a source, `+` has none."""

    text: str
    source: Source | None = None


@dataclass(frozen=True, slots=True)
class Figure(Span):
    source: Source | None
    """None when nothing backs the figure. A computed one has that of its first operand."""
    standing: Standing = "found"
    working: tuple[Term, ...] = ()
    """How it is computed, or else what the sources give in its place."""


class Claim(Wanted):
    """A figure while it is being checked."""

    def __init__(self, mention: Mention, answer: str, written: str) -> None:
        super().__init__(mention, answer)
        self.written = written
        self.standing: Standing = "missing"
        self.source: Source | None = None
        self.working: tuple[Term, ...] = ()
        self.hit: Hit | None = None

    @property
    def figure(self) -> Figure:
        start, end = self.mention.start, self.mention.end
        return Figure(self.written, start, end, self.source, self.standing, self.working)

    @property
    def sentence(self) -> str:
        return self.answer[slice(*sentence_at(self.answer, self.mention.start, self.mention.end))]

    @property
    def clause(self) -> str:
        return self.answer[slice(*clause_at(self.answer, self.mention.start, self.mention.end))]

    def follows(self, pattern: re.Pattern[str]) -> bool:
        start = self.mention.start
        return pattern.search(self.answer, max(start - 40, 0), start) is not None

    def accept(self, hit: Hit) -> None:
        self.hit, self.source, self.working = hit, hit.source, ()
        self.standing = "given" if hit.passage.kind in ("user", "instruction", "state") else "found"

    def compute(self, working: tuple[Term, ...]) -> None:
        if source := next((each.source for each in working if each.source), None):
            self.standing, self.source, self.working = "computed", source, working

    def refuse(self, standing: Standing, *instead: Term) -> None:
        self.standing, self.source, self.working = standing, None, instead


@dataclass(frozen=True, slots=True)
class Grounds:
    """All that an answer may rest on. Each list has the latest first."""

    fresh: list[Passage]
    """This turn's `ok` Observations."""
    earlier: list[Passage]
    given: list[Passage]
    """The user's words, the instruction and the state."""
    failures: list[Passage]

    @property
    def observed(self) -> list[Passage]:
        return self.fresh + self.earlier
