"""Our artifacts and memory, behind ADK's interfaces. The methods take the same keywords."""

from collections.abc import Sequence
from typing import Any

from google.adk.artifacts.base_artifact_service import ArtifactVersion, BaseArtifactService
from google.adk.events import Event
from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import Part

from webui.runtime import artifacts, memory, sessions, types

from .translation import from_adk, our_event, to_adk


class Artifacts(BaseArtifactService):
    def __init__(self, ours: artifacts.BaseArtifactService) -> None:
        self._ours = ours

    async def save_artifact(self, *, artifact: Part | dict[str, Any], **options: Any) -> int:
        part = from_adk(types.Part, Part.model_validate(artifact))
        return await self._ours.save_artifact(artifact=part, **options)

    async def load_artifact(self, **options: Any) -> Part | None:
        part = await self._ours.load_artifact(**options)
        return to_adk(Part, part) if part else None

    async def list_artifact_keys(self, **options: Any) -> list[str]:
        return await self._ours.list_artifact_keys(**options)

    async def delete_artifact(self, **options: Any) -> None:
        await self._ours.delete_artifact(**options)

    async def list_versions(self, **options: Any) -> list[int]:
        return await self._ours.list_versions(**options)

    async def list_artifact_versions(self, **options: Any) -> list[ArtifactVersion]:
        versions = await self._ours.list_artifact_versions(**options)
        return [to_adk(ArtifactVersion, version) for version in versions]

    async def get_artifact_version(self, **options: Any) -> ArtifactVersion | None:
        version = await self._ours.get_artifact_version(**options)
        return to_adk(ArtifactVersion, version) if version else None


class Memory(BaseMemoryService):
    def __init__(self, ours: memory.BaseMemoryService) -> None:
        self._ours = ours

    async def add_session_to_memory(self, session: Session) -> None:
        events = [our_event(event) for event in session.events]
        await self._ours.add_session_to_memory(
            sessions.Session(
                id=session.id, app_name=session.app_name, user_id=session.user_id, events=events
            )
        )

    async def add_events_to_memory(self, *, events: Sequence[Event], **options: Any) -> None:
        await self._ours.add_events_to_memory(events=list(map(our_event, events)), **options)

    async def add_memory(self, *, memories: Sequence[MemoryEntry], **options: Any) -> None:
        entries = [from_adk(memory.MemoryEntry, each) for each in memories]
        await self._ours.add_memory(memories=entries, **options)

    async def search_memory(self, **options: Any) -> SearchMemoryResponse:
        found = await self._ours.search_memory(**options)
        return SearchMemoryResponse.model_validate(found.model_dump(exclude_none=True))

    async def delete_memory(self, **options: Any) -> None:
        await self._ours.delete_memory(**options)
