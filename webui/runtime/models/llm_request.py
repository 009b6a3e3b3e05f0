"""What an agent asks of a model."""

from typing import Any

from pydantic import Field

from webui.base.records import Options
from webui.log import Event

from ..types import Content, GenerateContentConfig
from .cache_config import ContextCacheConfig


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

    def append_instructions(self, instructions: list[str]) -> None:
        """Adds paragraphs to the system instruction."""
        paragraphs = [self.config.system_instruction, *instructions]
        self.config.system_instruction = "\n\n".join(each for each in paragraphs if each)
