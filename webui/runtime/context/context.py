"""What a tool, a callback or a workflow function is handed."""

from typing import Any, TypeVar

from webui.base.errors import SettingsError, ToolError
from webui.log import EventActions, ToolConfirmation
from webui.log.observation import Injection, Origin

from ..auth import AuthConfig, AuthCredential
from ..memory import SearchMemoryResponse
from ..sessions import Session, State
from ..types import Content, Part
from .invocation import InvocationContext
from .run_config import RunConfig

Service = TypeVar("Service")


class Context:
    """Also known as `ToolContext`, `CallbackContext` and `ReadonlyContext`."""

    def __init__(
        self,
        invocation_context: InvocationContext,
        *,
        function_call_id: str | None = None,
        tool_confirmation: ToolConfirmation | None = None,
        unsaved_state: dict[str, Any] | None = None,
    ) -> None:
        # ADK programs reach for this attribute, so it keeps ADK's name.
        self._invocation_context = invocation_context
        self._closed = False
        self.agent_name = invocation_context.agent.name
        self.function_call_id = function_call_id
        self.tool_confirmation = tool_confirmation
        """The user's answer, when the tool runs again after asking for confirmation."""
        self.state = State(invocation_context.session.state, unsaved_state)
        self.actions = EventActions()
        self.origin: Origin | None = None
        """Set by a plugin that stands in for the tool, to label the result."""
        self.injection: Injection | None = None
        self.edited_from: dict[str, Any] | None = None

    def get_invocation_context(self) -> InvocationContext:
        return self._invocation_context

    @property
    def invocation_id(self) -> str:
        return self._invocation_context.invocation_id

    @property
    def session(self) -> Session:
        """As in ADK, its state holds what has been written here, though that is not stored yet."""
        session = self._invocation_context.session
        if unsaved := self.state.delta():
            return session.model_copy(update={"state": session.state | unsaved})
        return session

    @property
    def user_id(self) -> str:
        return self._invocation_context.user_id

    @property
    def user_content(self) -> Content | None:
        return self._invocation_context.user_content

    @property
    def branch(self) -> str | None:
        return self._invocation_context.branch

    @property
    def run_config(self) -> RunConfig:
        return self._invocation_context.run_config

    def request_confirmation(self, *, hint: str = "", payload: Any = None) -> None:
        """Pauses the turn. The tool runs again, with `tool_confirmation`, once the user answers."""
        if self.function_call_id is None:
            raise ValueError("Only a tool can ask for confirmation.")
        question = ToolConfirmation(hint=hint, payload=payload)
        self.actions.requested_tool_confirmations[self.function_call_id] = question

    async def save_artifact(
        self, filename: str, artifact: Part, custom_metadata: dict[str, Any] | None = None
    ) -> int:
        """Returns the new version, counted from 0."""
        service = self._require(self._invocation_context.artifact_service, "artifact")
        version = await service.save_artifact(
            **self._address, filename=filename, artifact=artifact, custom_metadata=custom_metadata
        )
        self.actions.artifact_delta[filename] = version
        return version

    async def load_artifact(self, filename: str, version: int | None = None) -> Part | None:
        service = self._require(self._invocation_context.artifact_service, "artifact")
        return await service.load_artifact(**self._address, filename=filename, version=version)

    async def list_artifacts(self) -> list[str]:
        service = self._require(self._invocation_context.artifact_service, "artifact")
        return await service.list_artifact_keys(**self._address)

    async def search_memory(self, query: str) -> SearchMemoryResponse:
        service = self._require(self._invocation_context.memory_service, "memory")
        app_name = self.session.app_name
        return await service.search_memory(app_name=app_name, user_id=self.user_id, query=query)

    async def add_session_to_memory(self) -> None:
        service = self._require(self._invocation_context.memory_service, "memory")
        await service.add_session_to_memory(self.session)

    async def load_credential(self, auth_config: AuthConfig) -> AuthCredential | None:
        service = self._require(self._invocation_context.credential_service, "credential")
        return await service.load_credential(auth_config, self)

    async def save_credential(self, auth_config: AuthConfig) -> None:
        service = self._require(self._invocation_context.credential_service, "credential")
        await service.save_credential(auth_config, self)

    def collect_actions(self) -> EventActions:
        """All that was asked for through this context, for the event that will carry it."""
        actions = self.actions
        return actions.model_copy(
            update={
                "state_delta": self.state.delta() | actions.state_delta,
                "artifact_delta": dict(actions.artifact_delta),
                "requested_tool_confirmations": dict(actions.requested_tool_confirmations),
            }
        )

    def close(self) -> None:
        """Drops the writes of a tool that runs on past its time limit."""
        self._closed = True
        self.state.detach()

    @property
    def _address(self) -> dict[str, Any]:
        session = self.session
        return {"app_name": session.app_name, "user_id": session.user_id, "session_id": session.id}

    def _require(self, service: Service | None, kind: str) -> Service:
        if self._closed:
            raise ToolError("The tool has passed its time limit, so its context is closed.")
        if service is None:
            raise SettingsError(
                f"The Runner has no {kind} service.", remedy=f"Pass {kind}_service= to it."
            )
        return service
