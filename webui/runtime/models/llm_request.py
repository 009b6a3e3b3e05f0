"""What an agent asks of a model."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import Field

from webui.base.records import Options
from webui.log import Event, ModelCall, Note

from ..types import Content, GenerateContentConfig
from .cache_config import ContextCacheConfig

logger = logging.getLogger(__name__)

ModelFault = Literal["rate_limit", "temperature", "cut_stream"]


async def _log_note(note: Note) -> None:
    logger.warning("%s", note.model_dump_json(exclude_defaults=True))


class LlmRequest(Options):
    model: str | None = None
    contents: list[Content] = Field(default_factory=list)
    config: GenerateContentConfig = Field(default_factory=GenerateContentConfig)
    tools_dict: dict[str, Any] = Field(default_factory=dict, exclude=True)
    """The `BaseTool`s on offer, by name."""

    cache_config: ContextCacheConfig | None = None
    cache_key: str | None = None
    """The same for all the calls of one agent in one session."""
    invocation_id: str = ""
    previous_reply: Event | None = Field(default=None, exclude=True, repr=False)
    """This agent's latest successful call, with its usage and its cache decision."""

    call: ModelCall = Field(default_factory=lambda: ModelCall(model=""), exclude=True)
    """For the model to fill in. It is stored however the call ends."""
    report: Callable[[Note], Awaitable[None]] = Field(default=_log_note, exclude=True, repr=False)
    """Puts a note, such as a retry, in the session's log."""
    fault: Callable[[], ModelFault | None] | None = Field(default=None, exclude=True, repr=False)
    """Asked before each attempt which fault to inject into it, if any."""

    def append_instructions(self, instructions: list[str]) -> None:
        """Adds paragraphs to the system instruction."""
        paragraphs = [self.config.system_instruction, *instructions]
        self.config.system_instruction = "\n\n".join(each for each in paragraphs if each)
