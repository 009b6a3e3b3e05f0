"""The base of everything that can be an app's root: agents and workflows."""

from collections.abc import AsyncGenerator, Iterator
from typing import Any

from pydantic import Field, field_validator

from webui.base.records import Options
from webui.log import Event

from .context import InvocationContext
from .retry_config import RetryConfig


class BaseNode(Options):
    name: str
    description: str = ""
    input_schema: Any = None
    output_schema: Any = None
    retry_config: RetryConfig | None = None
    timeout: float | None = Field(default=None, gt=0)
    """In seconds. A workflow applies this, `retry_config` and `rerun_on_resume` to its nodes."""
    rerun_on_resume: bool = False

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not name.isidentifier() or name == "user":
            raise ValueError(
                f"{name!r} cannot name an agent or node. Use letters, digits and underscores, "
                "starting with a letter; 'user' is taken."
            )
        return name

    def run_async(self, parent_context: InvocationContext) -> AsyncGenerator[Event, None]:
        raise NotImplementedError(f"{type(self).__name__} cannot run outside a workflow.")

    def children(self) -> list["BaseNode"]:
        """The nodes that this one runs: sub-agents, agents used as tools, a workflow's nodes."""
        return []

    def walk(self) -> Iterator["BaseNode"]:
        """This node and all under it, each once."""
        seen, queue = {id(self)}, [self]
        for node in queue:
            yield node
            for child in node.children():
                if id(child) not in seen:
                    seen.add(id(child))
                    queue.append(child)
