"""Reflection: a draft, then reviews and revisions until there is a reason to stop."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from pydantic import Field

from webui.log import Event
from webui.log.steps import ConclusionStep, DraftStep, ReviewStep, Step

from ...context import InvocationContext
from ...models import LlmRequest
from ...types import Content
from ..loop.agent_run import Events
from . import prompts
from .parse_action import ToolAction
from .parse_review import parse_review
from .reply_text import spoken
from .text_run import TextAgent, TextRun

_TOKEN = re.compile(r"[A-Za-z0-9_]+|\S")
"""A word, or one character of a script that has no spaces."""


class ReflectionAgent(TextAgent):
    """Stops on approval, on convergence or at the limit. Its last event says which."""

    max_rounds: int = Field(default=3, ge=0)
    """The most revisions."""
    min_change: float = Field(default=0.05, ge=0, le=1)
    """It stops when two revisions in a row each change less than this share. 0 turns that off."""

    def _new_run(self, ctx: InvocationContext) -> TextRun:
        return _ReflectionRun(self, ctx)


class _ReflectionRun(TextRun):
    agent: ReflectionAgent

    def protocol(self) -> list[str]:
        tools = [prompts.TOOL_USE, self.tool_list()] if self.tools else []
        return [prompts.REFLECTION, *tools]

    def prompt(self) -> str | None:
        match self._last_step():
            case DraftStep():
                return prompts.REVIEW
            case ReviewStep(reason=reason):
                return prompts.REVISE.format(reason=reason)
        return None

    def interpret(self, text: str, *, cut: bool) -> tuple[Step, str] | ToolAction:
        reply = self.action_or_text(text, cut=cut)
        if isinstance(reply, ToolAction):
            return reply
        if isinstance(draft := self._last_step(), DraftStep):
            review = parse_review(reply)
            verdict, reason = review.need_improve, review.reason
            return ReviewStep(
                round=draft.round, need_improve=verdict, reason=reason
            ), reason or text
        return DraftStep(round=len(self._drafts())), spoken(reply)

    def step(self) -> Events:
        because = self._reason_to_stop()
        if because is None:
            return super().step()
        draft = self._drafts()[-1]
        answer = self.ctx.new_event(content=Content.from_text(draft.text, role="model"))
        answer.turnscope.step = ConclusionStep(because=because, prompt=prompts.CONCLUDE)
        answer.turnscope.cut = draft.turnscope.cut
        return self.conclude(answer)

    def edit_request(self, request: LlmRequest) -> None:
        # A summary of the draft can be neither reviewed nor revised.
        for draft in self._drafts()[-1:]:
            if all(content.text != draft.text for content in reversed(request.contents)):
                request.contents.append(Content.from_text(draft.text, role="model"))
        super().edit_request(request)

    def _reason_to_stop(self) -> Literal["approved", "converged", "limit"] | None:
        last = self._last_step()
        if isinstance(last, ReviewStep) and not last.need_improve:
            return "approved"
        if not isinstance(last, DraftStep):
            return None
        revisions = pairwise(draft.text for draft in self._drafts()[-3:])
        if last.round >= 2 and all(_change(*each) < self.agent.min_change for each in revisions):
            return "converged"
        return "limit" if last.round >= self.agent.max_rounds else None

    def _last_step(self) -> Step | None:
        return next((event.turnscope.step for event in reversed(self.results())), None)

    def _drafts(self) -> list[Event]:
        return [event for event in self.events if isinstance(event.turnscope.step, DraftStep)]


def _change(old: str, new: str) -> float:
    """The share of the two texts that differs, from 0 to 1."""
    return 1 - SequenceMatcher(None, _TOKEN.findall(old), _TOKEN.findall(new)).ratio()
