"""The demo's token counts, and its prefix cache."""

import json
import threading
from collections import OrderedDict

from .request import DemoRequest

BYTES_PER_TOKEN = 4
"""Of UTF-8, which is near what real tokenisers give for both English and Chinese."""

_BLOCK_TOKENS = 16
"""Caches keep whole blocks; this is vLLM's size."""

_MAX_BLOCKS = 20_000
"""A few megabytes, and far more text than a class produces."""


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


def count_tokens(data: bytes) -> int:
    return -(-len(data) // BYTES_PER_TOKEN)


def render_prompt(request: DemoRequest) -> bytes:
    """One string, in a chat template's order: the instruction, the tools, the conversation."""
    tools = [{name: value for name, value in each.items() if value} for each in request.chat.tools]
    lines = [request.instruction, json.dumps(tools, ensure_ascii=False)]
    for message in request.messages:
        if message.role != "system":
            lines.append(f"<{message.role}>{message.text}")
            lines += (each.name + each.arguments for each in message.calls)
    return encode("\n".join(lines))


class PrefixCache:
    """Remembers prompts block by block. A block counts only if all before it are the same."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[int, None] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, scope: str, prompt: bytes) -> int:
        """Returns how many tokens at the start of the prompt were already here."""
        size = _BLOCK_TOKENS * BYTES_PER_TOKEN
        key, hits, unbroken = hash(scope), 0, True
        with self._lock:
            for end in range(size, len(prompt) + 1, size):
                key = hash((key, prompt[end - size : end]))
                unbroken = unbroken and key in self._blocks
                hits += unbroken
                self._blocks[key] = None
                self._blocks.move_to_end(key)
            while len(self._blocks) > _MAX_BLOCKS:
                self._blocks.popitem(last=False)
        return hits * _BLOCK_TOKENS
