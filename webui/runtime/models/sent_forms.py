"""Tells a request that was adapted from one that has changed, for those who compare them."""

from collections.abc import Iterator

from webui.dialects import Json

from .adaptations.table import reshaped_forms
from .llm_request import LlmRequest
from .tool_names import ToolNames
from .tool_schemas import complete_schemas
from .wire import request_body


def sent_forms(request: LlmRequest) -> Iterator[Json]:
    """Each form in which some provider would read the request, starting with the plain one."""
    body = request_body(request)
    yield from reshaped_forms(body)
    for portable in map(complete_schemas, (body, ToolNames(body).rename(body))):
        if portable != body:
            yield from reshaped_forms(portable)
