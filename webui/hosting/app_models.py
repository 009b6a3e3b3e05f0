"""Finds the models that an app's agents call."""

from collections.abc import Iterator

from webui.runtime.agents import LlmAgent
from webui.runtime.models import OpenAILlm
from webui.runtime.nodes import BaseNode
from webui.sources.native.backend import RuntimeBackend

from .app import HostedApp
from .backend import AppBackend


async def models_of(app: HostedApp) -> list[OpenAILlm]:
    """Those that go through our client. It loads the app."""

    async def collect(backend: AppBackend) -> list[OpenAILlm]:
        nodes = _walk(backend.app.root_agent, set()) if isinstance(backend, RuntimeBackend) else ()
        llms = (node.canonical_model for node in nodes if isinstance(node, LlmAgent))
        return [llm for llm in llms if isinstance(llm, OpenAILlm)]

    return await app.call(collect)


def _walk(node: BaseNode, seen: set[int]) -> Iterator[BaseNode]:
    if id(node) not in seen:
        seen.add(id(node))
        yield node
        for child in node.children():
            yield from _walk(child, seen)
