"""What is said of one figure of an answer."""

from dataclasses import dataclass, field
from typing import Literal

from .values import Value

SourceKind = Literal["observation", "tool_failure", "argument", "user", "instruction", "state"]
Standing = Literal["found", "derived", "untraced", "different"]
FigureReason = Literal["given", "name", "common", "sum", "sign", "currency"]
"""The first three say why a match means little: no tool gave it, its digits are part of a name, or
the source holds most numbers near it. The last three say how a figure is different."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Source:
    """Where a figure was found. With a `call_id`, the span is in that Observation's text."""

    kind: SourceKind
    seq: int
    call_id: str | None
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Term:
    """A piece of a calculation or a quotation. An operand has a source, and `+` has none."""

    text: str
    source: Source | None = None


@dataclass(frozen=True, slots=True)
class Figure(Span):
    value: Value = field(repr=False)
    standing: Standing = "untraced"
    source: Source | None = None
    """Only a found or derived figure has a source. A derived one has that of an operand."""
    working: tuple[Term, ...] = ()
    """The working shows how the figure is derived, or what it differs from."""
    reason: FigureReason | None = None

    @property
    def unit(self) -> str | None:
        return self.value.unit

    @property
    def is_name(self) -> bool:
        return self.unit == "name"

    @property
    def confirms(self) -> bool:
        """Whether a tool's result bears the figure out, so that it may make a verdict green."""
        return self.source is not None and self.source.kind == "observation" and not self.reason
