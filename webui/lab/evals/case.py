"""What a test file holds."""

import re
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_serializer,
    model_validator,
)

from webui.base.yaml_files import Data, Keyword, NotBlank, OneOrMany, Section, Versioned
from webui.experiments.faults import EditedArguments, Fault
from webui.experiments.recording import UserReply
from webui.insights.verdicts import VerdictKind
from webui.log import TurnOutcome

from .promptfoo import Assertions

_Verdict = Annotated[VerdictKind, Keyword]


class ExpectedCall(BaseModel):
    """Written `search: {query: ferry}`, or `search` alone for any arguments."""

    tool: str
    args: Data

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {data: None}
        if isinstance(data, dict) and len(data) == 1:
            [(tool, args)] = data.items()
            if args is None or isinstance(args, dict):
                return {"tool": tool, "args": args or {}}
        raise ValueError("write a call as `tool_name` or as `tool_name: {argument: value}`")

    @model_serializer
    def _to_short_form(self) -> str | dict[str, Any]:
        return {self.tool: self.args} if self.args else self.tool


class EarlierAnswer(Section):
    """A watched program may answer several messages in one run."""

    user: str
    answer_contains: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    verdict: Annotated[list[_Verdict], OneOrMany] = Field(default_factory=list)


class Expectation(Section):
    """What is left out is not checked, but for the outcome."""

    calls: Annotated[list[ExpectedCall] | None, OneOrMany] = None
    any_order: bool = False
    as_in_adk: bool = False
    """`calls` lists every argument, and no call that is made inside an `AgentTool`."""
    answer_contains: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    answer_lacks: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    answer_matches: Annotated[list[re.Pattern[str]], OneOrMany] = Field(default_factory=list)
    promptfoo: Assertions | None = None
    """The `__expected` cells of a row in promptfoo's CSV."""
    judge: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    """Criteria in words, each of which a model must find met."""
    never_calls: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    no_tool_failure: bool = False
    max_tokens: PositiveInt | None = None
    grounded: bool = False
    """The answer is not unverified, and if tools were called, each of its figures has a source."""
    verdict: Annotated[list[_Verdict], OneOrMany] = Field(default_factory=list)
    """Any one of these will do."""
    outcome: Annotated[TurnOutcome, Keyword] = "answered"
    earlier: Annotated[list[EarlierAnswer], OneOrMany] = Field(default_factory=list)
    """The answers before the last, in a run of a watched program."""

    @property
    def criteria(self) -> list[str]:
        """All that a judge is asked."""
        return list(
            dict.fromkeys([*self.judge, *(self.promptfoo.rubrics if self.promptfoo else ())])
        )


SOUND_ANSWER = Expectation(grounded=True)
"""For a case that has no check of its own."""


class EvalTurn(Section):
    user: str
    state: Data = Field(default_factory=dict)
    """Set before the message is sent."""
    faults: Annotated[list[Fault], OneOrMany] = Field(default_factory=list)
    arguments: Annotated[list[EditedArguments], OneOrMany] = Field(default_factory=list)
    replies: Annotated[list[UserReply], OneOrMany] = Field(default_factory=list)
    resumes: NonNegativeInt = 0
    """How often the turn is resumed if it fails."""
    expect: Expectation = Expectation()


class EvalCase(Versioned):
    user_id: NotBlank = "user"
    ignore_in_requests: Annotated[list[re.Pattern[str]], OneOrMany] = Field(default_factory=list)
    """Text that may differ from the recording, such as a clock."""
    turns: Annotated[list[EvalTurn], OneOrMany, Field(min_length=1)]
