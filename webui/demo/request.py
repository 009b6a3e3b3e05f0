"""What the demo provider reads from a request: its question, and the turn so far."""

import re
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, Field

from webui.base.yaml_files import OneOrMany
from webui.dialects import CHAT, Json, Message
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


class _Options(BaseModel):
    """The fields of the body that the demo provider checks, as a real one would."""

    model: str
    messages: list[Json] = Field(min_length=1)
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    stop: Annotated[list[str], OneOrMany] = Field(default_factory=list)
    prompt_cache_key: str = ""


class DemoRequest:
    def __init__(self, body: Json, attempt: int = 1) -> None:
        """Raises `ValidationError` if the body is not a chat-completions request."""
        self.options = _Options.model_validate(body)
        self.chat = CHAT.read_request(body)
        self.messages = self.chat.messages or [Message("user", "")]
        self.attempt = attempt
        """Clients count their retries in a header."""

    @cached_property
    def turn(self) -> list[Message]:
        """The live question, and all that has followed it."""
        starts = (i for i in reversed(range(len(self.messages))) if _is_question(self.messages[i]))
        return self.messages[next(starts, len(self.messages) - 1) :]

    @property
    def question(self) -> str:
        return self.turn[0].text

    @cached_property
    def language(self) -> Language:
        return language_of(self.question)

    @cached_property
    def instruction(self) -> str:
        later = (each.text for each in self.messages if each.role == "system")
        return "\n".join([self.chat.instruction, *later])

    @cached_property
    def history(self) -> str:
        return "\n".join(each.text for each in self.messages if each.role != "system")

    @cached_property
    def results(self) -> list[str]:
        """This turn's tool results, the newest first."""
        return [text for each in reversed(self.turn) if (text := _tool_result(each)) is not None]

    @property
    def outcome(self) -> LastOutcome:
        if not self.results:
            return "none"
        return flag_of(self.results[0], {}).outcome


def _is_question(message: Message) -> bool:
    return message.role == "user" and not _SCAFFOLDING.match(message.text)


def _tool_result(message: Message) -> str | None:
    if message.role == "tool":
        return message.text
    if message.role == "user" and message.text.startswith(_OBSERVATION):
        return message.text.removeprefix(_OBSERVATION)
    return None
