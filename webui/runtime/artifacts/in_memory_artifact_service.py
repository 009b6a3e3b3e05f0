from webui.log.storage.database import MemoryDatabase

from .stored import StoredArtifactService


class InMemoryArtifactService(StoredArtifactService):
    """Artifacts that end with the process."""

    def __init__(self) -> None:
        super().__init__(MemoryDatabase())
