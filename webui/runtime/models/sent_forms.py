"""Tells a request that was adapted from one that has changed, for those who compare them."""

from collections.abc import Iterator

from webui.dialects import Json

from .adaptations.table import reshaped_forms
from .tool_names import ToolNames
from .tool_schemas import complete_schemas


def sent_forms(body: Json) -> Iterator[Json]:
    """Each form in which some provider would read what `request_body` gave."""
    yield from reshaped_forms(body)
    for portable in map(complete_schemas, (body, ToolNames(body).rename(body))):
        if portable != body:
            yield from reshaped_forms(portable)
