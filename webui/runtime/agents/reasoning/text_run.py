"""What the three agents share: the usual loop, with its requests and replies in plain text."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from itertools import takewhile

from pydantic import Field

from webui.base.errors import StepLimitError, TurnscopeError, UnreadableReplyError
from webui.base.plain import plain_text
from webui.log import Event
from webui.log.steps import PlanStep, ReviewStep, Step, ThoughtStep, UnreadableStep

from ...context import Context, InvocationContext
from ...models import LlmRequest
from ...tools import BaseTool
from ...tools.control import SetModelResponseTool
from ...types import Content, Part
from ..llm_agent import LlmAgent
from ..loop.agent_run import AgentRun, Events
from ..prompt.transcript import responses_as_read
from . import prompts
from .parse_action import Finish, NoActionError, ToolAction, is_in_protocol, parse_action
from .text_tools import as_action, as_call, describe

_FINISH = re.compile(r"finish ?[\[［【(（:：]", re.IGNORECASE)
"""Tells the action from a `Final answer:` line, which may well be part of a draft."""
_ACTS = re.compile(r"^\W{0,4}(?:action|行动|observation|观察)", re.IGNORECASE | re.MULTILINE)
_LONGEST_QUOTE = 2000
"""Characters of an unreadable reply that the error repeats. The event before it has them all."""


class TextAgent(LlmAgent):
    max_steps: int = Field(default=10, gt=0)
    """How many replies one answer, plan step or draft may take. Reaching it is a failure."""
    max_reasks: int = Field(default=2, ge=0)
    """How many unreadable replies in a row are asked for again."""

    async def tools_by_name(self, ctx: Context | None = None) -> dict[str, BaseTool]:
        tools = await super().tools_by_name(ctx)
        tools.pop(SetModelResponseTool.NAME, None)  # Here a structured answer is text like any.
        return tools


class _Prompt(Content):
    """Something that the agent itself says in the user's role."""


class TextRun(AgentRun, ABC):
    """A run goes through phases. Each has a prompt, perhaps some actions, and then one result."""

    agent: TextAgent

    def __init__(self, agent: TextAgent, ctx: InvocationContext) -> None:
        super().__init__(agent, ctx)
        self.render = self._as_messages
        self.failure: TurnscopeError | None = None
        """Raised at the next step, so that the reply that caused it is stored first."""
        self._problems: list[str] = []

    @abstractmethod
    def protocol(self) -> list[str]:
        """System paragraphs. They are the same in every phase, so that they can be cached."""

    @abstractmethod
    def interpret(self, text: str, *, cut: bool) -> tuple[Step, str] | ToolAction:
        """What a reply means, with the text to keep of it. Raises `UnreadableReplyError`."""

    def prompt(self) -> str | None:
        """What this phase asks for; None when the user's message says it."""
        return None

    def results(self) -> list[Event]:
        """The event that ended each phase so far."""
        return list(filter(_ends_a_phase, self.events))

    def tool_list(self) -> str:
        edit, context = self.ctx.turn.plugins.edit_description, Context(self.ctx)
        lines = (describe(t, edit(context, t.name, t.description)) for t in self.tools.values())
        return prompts.TOOLS.format(tools="\n".join(lines))

    def action_or_text(self, text: str, *, cut: bool) -> ToolAction | str:
        """For a phase in which the model may use a tool, but need not."""
        is_meant = is_in_protocol(text)
        try:
            action = parse_action(text, cut=cut) if self.tools or is_meant else None
        except NoActionError:
            # A bare thought, or a garbled action and what the model made up after it, is no result.
            if self.tools and is_meant and ("\n" not in text.strip() or _ACTS.search(text)):
                raise
            return text
        if isinstance(action, Finish):
            return action.answer if is_meant or _FINISH.search(text) else text
        # A draft may well have a line such as "Action: Bob (sales) calls back".
        is_known = action and action.tool.lower() in map(str.lower, self.tools)
        return action if action and (is_meant or is_known) else text

    def step(self) -> Events:
        if self.failure:
            raise self.failure
        if self._actions_in_phase() >= self.agent.max_steps:
            raise StepLimitError(
                f"{self.agent.name} took {self.agent.max_steps} steps without finishing.",
                remedy="Look at its Observations in the timeline, or raise max_steps.",
            )
        return self.ask()

    def edit_request(self, request: LlmRequest) -> None:
        request.config.tools = None
        request.append_instructions(self.protocol())
        if self.agent.output_schema is not None:
            request.config.response_mime_type = request.config.response_schema = None
            request.append_instructions([prompts.SCHEMA_IS_FOR_THE_ANSWER])
        asked = (each.text for each in reversed(request.contents) if isinstance(each, _Prompt))
        prompt = self.prompt()
        # After an action the prompt is in the history, unless a summary has replaced it.
        if prompt and not (self._actions_in_phase() and next(asked, None) == prompt):
            request.contents.append(_Prompt.from_text(prompt))
        if self._problems:
            again = prompts.ASK_AGAIN.format(problem=self._problems[-1])
            request.contents.append(_Prompt.from_text(again))
        request.contents = _alternating(request.contents)

    def read_reply(self, reply: Event) -> None:
        parts = reply.content.parts if reply.content else []
        text = plain_text(reply.text)
        prompt = None if self._actions_in_phase() else self.prompt()
        if reply.get_function_calls():  # From a callback, or a model that calls tools unasked.
            reply.turnscope.step = ThoughtStep(text="", prompt=prompt)
            return
        try:
            meaning = self.interpret(text, cut=reply.turnscope.cut is not None)
        except UnreadableReplyError as error:
            reply.turnscope.step = UnreadableStep(problem=error.message)
            self._note_unreadable(error.message, text)
            return
        self._problems.clear()
        step: Step
        if isinstance(meaning, ToolAction):
            step, said = ThoughtStep(text=meaning.thought), as_call(meaning, self.tools)
        else:
            step, said = meaning[0], Part(text=meaning[1])
        if isinstance(step, ThoughtStep):
            reply.turnscope.cut = None  # The action was whole; the limit cut only what we drop.
        reply.turnscope.step = step.model_copy(update={"prompt": prompt})
        if said.text != text:
            reply.content = Content(role="model", parts=[*(p for p in parts if p.thought), said])

    def _note_unreadable(self, problem: str, text: str) -> None:
        self._problems.append(problem)
        if len(self._problems) > self.agent.max_reasks:
            quote = text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
            self.failure = UnreadableReplyError(
                f"{self.agent.name} could not read the model's reply. {problem}\n\n{quote}\n",
                remedy="Try a stronger model, a higher token limit or a higher max_reasks.",
                case="asked_again",
            )

    def _actions_in_phase(self) -> int:
        phase = takewhile(lambda event: not _ends_a_phase(event), reversed(self.events))
        return sum(isinstance(event.turnscope.step, ThoughtStep) for event in phase)

    def _as_messages(self, event: Event) -> list[Content]:
        """One of the agent's own events, in the form that the model was asked to use."""
        if event.get_function_responses():
            placeholders = event.actions.requested_tool_confirmations
            texts = (r.as_text() for r in responses_as_read(event) if r.id not in placeholders)
            return [Content.from_text(prompts.OBSERVATION.format(text=text)) for text in texts]
        step = event.turnscope.step
        if event.interrupted or isinstance(step, UnreadableStep):
            return []
        said = Content.from_text(self._as_reply(event), role="model")
        return [_Prompt.from_text(step.prompt), said] if step and step.prompt else [said]

    def _as_reply(self, event: Event) -> str:
        parts = event.content.parts if event.content else []
        actions = [as_action(part, self.tools) for part in parts if part.function_call]
        match event.turnscope.step:
            case ThoughtStep(text=thought):
                lines = [f"Thought: {thought}"] if thought else []
                return "\n".join(lines + (actions or [f"Action: Finish[{event.text}]"]))
            case PlanStep(steps=steps):
                return json.dumps(steps, ensure_ascii=False)
            case ReviewStep(need_improve=verdict, reason=reason):
                return json.dumps({"need_improve": verdict, "reason": reason}, ensure_ascii=False)
        return "\n".join(actions) or event.text


def _ends_a_phase(event: Event) -> bool:
    return not isinstance(event.turnscope.step, ThoughtStep | UnreadableStep | None)


def _alternating(contents: list[Content]) -> list[Content]:
    """Joins each prompt to a user message before it: some chat templates refuse two in a row."""
    joined: list[Content] = []
    for content in contents:
        if not isinstance(content, _Prompt):
            joined.append(content)
        elif joined and joined[-1].role != "model":
            parts = [*joined[-1].parts, Part(text=f"\n{content.text}")]
            joined[-1] = Content(role="user", parts=parts)
        else:
            joined.append(Content(role="user", parts=content.parts))
    return joined
