"""The backend of an app that is built on google-adk."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App
from google.adk.auth.credential_service.in_memory_credential_service import (
    InMemoryCredentialService,
)
from google.adk.runners import InMemoryRunner, Runner
from google.adk.workflow import BaseNode
from google.genai import types

from webui.base.concurrency import exit_as_error
from webui.hosting.app_info import AppInfo
from webui.hosting.backend import AgentModel, as_app
from webui.hosting.driver import TurnRequest
from webui.hosting.services import StoredServices
from webui.log import Entry, Event, Observation
from webui.log.storage import SessionKey
from webui.log.turns import entries_to_resume, is_answered
from webui.runtime.models import OpenAILlm
from webui.runtime.runners.opening import check_message
from webui.runtime.runners.turn_task import TurnTask
from webui.runtime.sessions import Session

from .node_calls import NodePlugin
from .open_calls import OpenCallsPlugin
from .own_models import UnreachableLlm, is_replaced, lack_of, own_model
from .plugin import ExperimentPlugin
from .recorder import Recorder
from .services import Artifacts, Memory
from .sessions import Sessions
from .structure import AdkSurvey, llm_agents
from .summaries import watched_compaction
from .translation import to_adk
from .try_tool import run_tool
from .watcher import Watcher

_ABORT_SECONDS = 0.5
"""How long ADK has to end a stopped turn by itself. Some agents look only between events."""


class AdkBackend:
    def __init__(self, exported: object, folder_name: str) -> None:
        self._app = as_app(exported, App, BaseNode, folder_name)
        self._owner = InMemoryRunner(app=self._app)
        self._credentials = InMemoryCredentialService()

    async def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        sessions = request.services.sessions
        task = TurnTask((id(sessions), request.key), None)

        def show(entry: Entry) -> None:
            if isinstance(entry, Event):
                request.experiment.order.saw(entry)
            task.show(entry)

        async def work() -> None:
            async with sessions.claim(**request.key._asdict()):
                session = await _session(request.services, request.key)
                if _has_work(session, request):
                    root_name = self._owner.agent.name
                    recorder = Recorder(sessions, session, root_name, show, task.delivered)
                    await self._watch(request, recorder)

        async with aclosing(task.run(work)) as entries:
            async for entry in entries:
                yield entry

    def models(self) -> list[AgentModel]:
        """Where an agent has a model that ADK can reach, ADK calls it and we do not."""
        found = []
        for agent in llm_agents(self._owner.agent):
            own, needs_tool_calls = own_model(agent), bool(agent.tools or agent.sub_agents)
            if is_replaced():
                found.append(AgentModel(OpenAILlm(), needs_tool_calls))
            elif lack := lack_of(own):
                found.append(
                    AgentModel(UnreachableLlm(model=own.model, lack=lack), needs_tool_calls)
                )
        return found

    async def try_tool(
        self, name: str, args: dict[str, Any], session: Session, services: StoredServices
    ) -> Observation | None:
        return await run_tool(self._app, name, args, session, services, self._credentials)

    async def describe(self) -> AppInfo:
        return await AdkSurvey().app(self._app, self._owner.agent)

    async def close(self) -> None:
        await self._owner.close()

    async def _watch(self, request: TurnRequest, recorder: Recorder) -> None:
        running = asyncio.ensure_future(self._run_on_adk(request, recorder))
        stopping = asyncio.ensure_future(request.stop.wait())
        try:
            await asyncio.wait([running, stopping], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([running], timeout=_ABORT_SECONDS)
        finally:
            stopping.cancel()
            running.cancel()
            await asyncio.wait([running])
            error = None if running.cancelled() else running.exception()
            await recorder.end(error, stopped=request.stop.is_set() or running.cancelled())
        if error:
            raise error

    async def _run_on_adk(self, request: TurnRequest, recorder: Recorder) -> None:
        # Ours come first, since a plugin that answers keeps the later ones from running.
        watcher = Watcher(recorder)
        ours = [watcher, ExperimentPlugin(request.experiment, recorder, watcher)]
        ours += [NodePlugin(request.experiment, recorder, watcher), OpenCallsPlugin(recorder)]
        changes: dict[str, Any] = {"plugins": [*ours, *self._app.plugins]}
        if config := self._app.events_compaction_config:
            changes["events_compaction_config"] = watched_compaction(
                config, recorder, request.experiment
            )
        runner = Runner(
            app=self._app.model_copy(update=changes),
            app_name=request.key.app_name,
            session_service=Sessions(request.services.sessions, recorder),
            artifact_service=Artifacts(request.services.artifacts),
            memory_service=Memory(request.services.memory),
            credential_service=self._credentials,
        )
        mode = StreamingMode.SSE if request.streaming else StreamingMode.NONE
        events = runner.run_async(
            user_id=request.key.user_id,
            session_id=request.key.session_id,
            invocation_id=request.invocation_id,
            new_message=to_adk(types.Content, request.message) if request.message else None,
            state_delta=request.state_delta,
            run_config=RunConfig(streaming_mode=mode),
            abort_signal=request.stop,
        )
        with exit_as_error():
            async with aclosing(events):
                async for event in events:
                    if event.partial:
                        recorder.stream(event)


def _has_work(session: Session, request: TurnRequest) -> bool:
    """Given no message, ADK would call the model again for an answered or unknown turn."""
    if request.message:
        check_message(request.message)
        return True
    return not is_answered(entries_to_resume(session.log, request.invocation_id))


async def _session(services: StoredServices, key: SessionKey) -> Session:
    session = await services.sessions.get_session(**key._asdict())
    if session is None:
        raise key.not_found()
    return session
