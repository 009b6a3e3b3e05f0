"""A workflow node's question to the user."""

from typing import Any

from pydantic import Field

from webui.base.records import Record

from .event import new_id


class RequestInput(Record):
    """Yield it from a workflow node to pause until the user replies."""

    interrupt_id: str = Field(default_factory=new_id)
    message: str | None = None
    payload: Any = None
    response_schema: Any = None
