"""Shows the model examples of how to answer."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..context import Context
from ..examples import BaseExampleProvider, Example
from ..types import Content
from .prompt_tool import PromptTool

_HEADING = "These examples show how to respond. They are not part of the conversation."


class ExampleTool(PromptTool):
    def __init__(self, examples: Sequence[Example | dict[str, Any]] | BaseExampleProvider) -> None:
        self.examples = (
            examples
            if isinstance(examples, BaseExampleProvider)
            else [Example.model_validate(each) for each in examples]
        )

    async def paragraph(self, question: str, context: Context) -> str:
        source = self.examples
        examples = source if isinstance(source, list) else source.get_examples(question)
        written = [_written(number, each) for number, each in enumerate(examples, 1)]
        return "\n\n".join([_HEADING, *written]) if written else ""


def _written(number: int, example: Example) -> str:
    replies = (line for content in example.output for line in _lines(content))
    return "\n".join([f"Example {number}", f"User: {example.input.text}", *replies])


def _lines(content: Content) -> Iterator[str]:
    if content.text:
        yield f"{'User' if content.role == 'user' else 'You'}: {content.text}"
    for part in content.parts:
        if call := part.function_call:
            yield f"(You call {call.name} with {json.dumps(call.args, ensure_ascii=False)})"
        elif response := part.function_response:
            yield f"({response.name} returns {response.as_text()})"
