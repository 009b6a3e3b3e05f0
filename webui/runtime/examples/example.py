"""One exchange for a model to imitate."""

from webui.base.records import Options

from ..types import Content


class Example(Options):
    input: Content
    output: list[Content]
    """The model's replies, with any tool calls and their results."""
