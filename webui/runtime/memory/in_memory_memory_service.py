from webui.log.storage.database import MemoryDatabase

from .stored import StoredMemoryService


class InMemoryMemoryService(StoredMemoryService):
    """Memories that end with the process."""

    def __init__(self) -> None:
        super().__init__(MemoryDatabase())
