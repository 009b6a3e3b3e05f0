"""The backend of an app that is built on Turnscope's own runtime."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from typing import Any

from webui.hosting.app_info import AppInfo
from webui.hosting.backend import AgentModel, as_app
from webui.hosting.driver import TurnRequest
from webui.hosting.services import StoredServices
from webui.log import Entry, Observation
from webui.runtime.agents import LlmAgent, LoopAgent, ParallelAgent, RunConfig, SequentialAgent
from webui.runtime.agents.reasoning.text_run import TextAgent
from webui.runtime.apps import App, ResumabilityConfig
from webui.runtime.context.run_config import StreamingMode
from webui.runtime.models import OpenAILlm
from webui.runtime.nodes import BaseNode
from webui.runtime.plugins import BasePlugin
from webui.runtime.runners import Runner
from webui.runtime.sessions import Session

from .plugins import plugins_for
from .structure import RuntimeSurvey
from .try_tool import run_tool

_KEEP_THEIR_PLACE = (SequentialAgent, ParallelAgent, LoopAgent)
"""They log checkpoints in any app, so the page can resume them where ADK's Runner would refuse."""


class RuntimeBackend:
    def __init__(self, exported: object, folder_name: str) -> None:
        self.app = as_app(exported, App, BaseNode, folder_name)
        # Building a Runner refuses an app that could never run, so that shows when it loads.
        self._owner = self._runner(StoredServices.in_memory(), folder_name)

    async def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        mode = StreamingMode.SSE if request.streaming else StreamingMode.NONE
        plugins = plugins_for(request.experiment, request.corrections)
        runner = self._runner(request.services, request.key.app_name, plugins)
        if request.message is None and isinstance(runner.agent, _KEEP_THEIR_PLACE):
            runner.app.resumability_config = ResumabilityConfig(is_resumable=True)
        entries = runner.run_with_log(
            user_id=request.key.user_id,
            session_id=request.key.session_id,
            invocation_id=request.invocation_id,
            new_message=request.message,
            state_delta=request.state_delta,
            run_config=RunConfig(streaming_mode=mode),
            abort_signal=request.stop,
        )
        async with aclosing(entries):
            async for entry in entries:
                yield entry

    async def describe(self) -> AppInfo:
        return await RuntimeSurvey().app(self.app)

    def models(self) -> list[AgentModel]:
        agents = (node for node in _walk(self.app.root_agent, set()) if isinstance(node, LlmAgent))
        return [
            AgentModel(llm, _needs_tool_calls(agent))
            for agent in agents
            if isinstance(llm := agent.canonical_model, OpenAILlm)
        ]

    async def try_tool(
        self, name: str, args: dict[str, Any], session: Session, services: StoredServices
    ) -> Observation | None:
        return await run_tool(self.app, name, args, session, services)

    async def close(self) -> None:
        await self._owner.close()

    def _runner(
        self, services: StoredServices, app_name: str, plugins: Sequence[BasePlugin] = ()
    ) -> Runner:
        return Runner(
            app=self.app.model_copy(update={"plugins": [*self.app.plugins, *plugins]}),
            app_name=app_name,
            session_service=services.sessions,
            artifact_service=services.artifacts,
            memory_service=services.memory,
            credential_service=services.credentials,
        )


def _needs_tool_calls(agent: LlmAgent) -> bool:
    """A transfer is a tool call too. ReAct and its relatives write theirs as text."""
    return not isinstance(agent, TextAgent) and bool(agent.tools or agent.transfer_targets())


def _walk(node: BaseNode, seen: set[int]) -> Iterator[BaseNode]:
    if id(node) not in seen:
        seen.add(id(node))
        yield node
        for child in node.children():
            yield from _walk(child, seen)
