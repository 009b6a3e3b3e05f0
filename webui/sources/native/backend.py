"""The backend of an app that is built on Turnscope's own runtime."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from webui.hosting.backend import AppInfo, TurnRequest, as_app
from webui.hosting.services import Services
from webui.log import Entry
from webui.log.storage import SessionKey
from webui.runtime.agents import RunConfig
from webui.runtime.apps import App
from webui.runtime.context.run_config import StreamingMode
from webui.runtime.nodes import BaseNode
from webui.runtime.plugins import BasePlugin
from webui.runtime.runners import Runner
from webui.runtime.tools import BaseTool

from .structure import Survey


class RuntimeBackend:
    def __init__(self, exported: object, folder_name: str) -> None:
        self.app = as_app(exported, App, BaseNode, folder_name)
        self.tools: dict[str, BaseTool] = {}
        """Every agent's tools by name, as `describe` last found them."""
        # Building a Runner refuses an app that could never run, so that shows when it loads.
        self._owner = self._runner(Services.in_memory(), folder_name)

    async def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        mode = StreamingMode.SSE if request.streaming else StreamingMode.NONE
        runner = self._runner(request.services, request.key.app_name, request.plugins)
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

    async def rewind(self, services: Services, key: SessionKey, before_invocation_id: str) -> None:
        await self._runner(services, key.app_name).rewind_async(
            user_id=key.user_id,
            session_id=key.session_id,
            rewind_before_invocation_id=before_invocation_id,
        )

    async def describe(self) -> AppInfo:
        survey = Survey()
        info = await survey.app(self.app)
        self.tools = survey.tools
        return info

    async def close(self) -> None:
        await self._owner.close()

    def _runner(
        self, services: Services, app_name: str, plugins: Sequence[BasePlugin] = ()
    ) -> Runner:
        return Runner(
            app=self.app.model_copy(update={"plugins": [*self.app.plugins, *plugins]}),
            app_name=app_name,
            session_service=services.sessions,
            artifact_service=services.artifacts,
            memory_service=services.memory,
            credential_service=services.credentials,
        )
