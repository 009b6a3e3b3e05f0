"""A chat-completions request, and the turn that can be read from it."""

import re
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from webui.base.yaml_files import OneOrMany
from webui.insights.flags import flag_of
from webui.runtime.agents.prompt.transcript import CONTEXT_NOTICE
from webui.runtime.agents.reasoning import prompts

from .language import Language, language_of
from .script import LastOutcome

_OBSERVATION = prompts.OBSERVATION.format(text="")


def _opening(template: str) -> str:
    """A pattern for the template's first line, however it is filled in."""
    return ".*?".join(map(re.escape, re.split(r"\{\w+\}", template.splitlines()[0])))


_TEMPLATES = (
    CONTEXT_NOTICE,
    prompts.OBSERVATION,
    prompts.DO_STEP,
    prompts.REVIEW,
    prompts.REVISE,
    prompts.CONCLUDE,
)
_SCAFFOLDING = re.compile("|".join(map(_opening, _TEMPLATES)))
"""Matches what the runtime, and not a person, says in the user's role."""


def _as_text(content: Any) -> Any:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return "" if content is None else content


class ChatFunction(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class ChatTool(BaseModel):
    """A tool on offer, or a call to one."""

    function: ChatFunction


class ChatMessage(BaseModel):
    role: str
    content: Annotated[str, BeforeValidator(_as_text)] = ""
    tool_calls: list[ChatTool] = Field(default_factory=list)

    @property
    def tool_result(self) -> str | None:
        if self.role == "tool":
            return self.content
        if self.role == "user" and self.content.startswith(_OBSERVATION):
            return self.content.removeprefix(_OBSERVATION)
        return None

    @property
    def is_question(self) -> bool:
        return self.role == "user" and not _SCAFFOLDING.match(self.content)


class ChatRequest(BaseModel):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    tools: list[ChatTool] = Field(default_factory=list)
    stream: bool = False
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    stop: Annotated[list[str], OneOrMany] = Field(default_factory=list)
    prompt_cache_key: str = ""
    attempt: int = 1
    """Not in the body: clients count their retries in a header."""

    @cached_property
    def turn(self) -> list[ChatMessage]:
        """The live question, and all that has followed it."""
        starts = (i for i in reversed(range(len(self.messages))) if self.messages[i].is_question)
        return self.messages[next(starts, len(self.messages) - 1) :]

    @property
    def question(self) -> str:
        return self.turn[0].content

    @cached_property
    def language(self) -> Language:
        return language_of(self.question)

    @cached_property
    def instruction(self) -> str:
        return "\n".join(each.content for each in self.messages if each.role == "system")

    @cached_property
    def history(self) -> str:
        return "\n".join(each.content for each in self.messages if each.role != "system")

    @cached_property
    def results(self) -> list[str]:
        """This turn's tool results, the newest first."""
        return [text for each in reversed(self.turn) if (text := each.tool_result) is not None]

    @property
    def outcome(self) -> LastOutcome:
        if not self.results:
            return "none"
        return flag_of(self.results[0], {}).outcome
