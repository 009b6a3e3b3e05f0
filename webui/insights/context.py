"""What a prompt is made of, and what the calls cost."""

from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import Literal, get_args

from pydantic import Field

from webui.base.records import Record

from .calls import Usage
from .requests import INSTRUCTION_ROLES, Request, as_line, read_messages, read_tools

PromptPart = Literal["instruction", "tools", "summaries", "history", "observations"]
PROMPT_PARTS: tuple[PromptPart, ...] = get_args(PromptPart)

_BYTES_PER_TOKEN = 4
"""Of UTF-8, so that Chinese text weighs about what it does to a tokeniser."""


def split_prompt(
    request: Request, summaries: Collection[str], prompt_tokens: int | None
) -> dict[PromptPart, int]:
    """An estimate of each part's tokens: the reported total, shared out by length."""
    sizes = dict.fromkeys(PROMPT_PARTS, 0)
    sizes["tools"] = sum(_size(as_line(tool)) for tool in read_tools(request))
    for message in read_messages(request):
        if message.role in INSTRUCTION_ROLES:
            sizes["instruction"] += _size(message.text)
        elif message.role == "tool" or message.text.startswith("Observation:"):
            sizes["observations"] += _size(message.text)
        else:
            sizes["summaries" if message.text in summaries else "history"] += _size(message.text)
    total = sum(sizes.values())
    scale = prompt_tokens / total if prompt_tokens and total else 1 / _BYTES_PER_TOKEN
    # Rounding the running sums makes the parts add up to the total.
    ends = [round(end * scale) for end in accumulate(sizes.values(), initial=0)]
    return {part: end - start for part, (start, end) in zip(sizes, pairwise(ends), strict=True)}


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


class Price(Record):
    """For a million tokens, in any currency."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cached: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """None if cached tokens cost the same as other input."""

    def cost(self, usage: Usage) -> float:
        cached = usage.cached * (self.input if self.cached is None else self.cached)
        fresh = (usage.prompt - usage.cached) * self.input
        return (fresh + cached + usage.output * self.output) / 1e6
