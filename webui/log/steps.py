"""What a reply means to a ReAct, Plan-and-Solve or Reflection agent."""

from typing import Annotated, Literal

from pydantic import Field

from webui.base.records import Record


class BaseStep(Record):
    prompt: str | None = None
    """What the agent asked of the model, when that was not the user's message or an Observation."""


class ThoughtStep(BaseStep):
    """A ReAct thought. Its action is the event's function call, or its answer the event's text."""

    kind: Literal["thought"] = "thought"
    text: str


class PlanStep(BaseStep):
    kind: Literal["plan"] = "plan"
    steps: list[str]


class ResultStep(BaseStep):
    """The event's text is the result of one step of the plan. The last one is the answer."""

    kind: Literal["result"] = "result"
    index: int
    """Counted from 0."""
    total: int


class DraftStep(BaseStep):
    """The event's text is a draft: the first in round 0, then a revision a round."""

    kind: Literal["draft"] = "draft"
    round: int


class ReviewStep(BaseStep):
    kind: Literal["review"] = "review"
    round: int
    need_improve: bool
    reason: str


class ConclusionStep(BaseStep):
    """The event's text is the final draft."""

    kind: Literal["conclusion"] = "conclusion"
    because: Literal["approved", "converged", "limit"]


class UnreadableStep(BaseStep):
    """The event's text is a reply that could not be read."""

    kind: Literal["unreadable"] = "unreadable"
    problem: str


Step = Annotated[
    ThoughtStep | PlanStep | ResultStep | DraftStep | ReviewStep | ConclusionStep | UnreadableStep,
    Field(discriminator="kind"),
]


def is_intermediate(step: Step | None) -> bool:
    """Whether a reply with this step is work on the way to an answer."""
    if isinstance(step, ResultStep):
        return step.index + 1 < step.total
    return isinstance(step, PlanStep | DraftStep | ReviewStep | UnreadableStep)
