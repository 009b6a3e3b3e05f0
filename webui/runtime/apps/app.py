"""An agent together with all that applies to it app-wide."""

import re
from typing import Any

from pydantic import Field, field_validator

from webui.base.records import Options

from ..models.cache_config import ContextCacheConfig
from ..nodes import BaseNode
from ..plugins import BasePlugin
from .configs import EventsCompactionConfig, ResumabilityConfig

__all__ = ["App", "EventsCompactionConfig", "ResumabilityConfig", "validate_app_name"]


def validate_app_name(name: str) -> None:
    """Raises `ValueError` for a name that an app cannot have."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise ValueError(
            f"{name!r} cannot name an app. Start with an ASCII letter, and go on with letters, "
            "digits, _ or -."
        )
    if name == "user":
        raise ValueError("'user' cannot name an app: it stands for the person who writes to it.")


class App(Options):
    name: str
    root_agent: BaseNode = Field(default=None, validate_default=True)
    """An agent or a workflow."""
    plugins: list[BasePlugin] = Field(default_factory=list)
    events_compaction_config: EventsCompactionConfig | None = None
    context_cache_config: ContextCacheConfig | None = None
    resumability_config: ResumabilityConfig | None = None

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        validate_app_name(name)
        return name

    @field_validator("root_agent", mode="before")
    @classmethod
    def _check_root(cls, root: Any) -> Any:
        if root is None:
            raise ValueError("An app needs a root_agent.")
        if not isinstance(root, BaseNode):
            kind = f"{type(root).__module__}.{type(root).__name__}"
            raise TypeError(f"root_agent must be a BaseAgent or BaseNode of webui, not {kind}.")
        return root
