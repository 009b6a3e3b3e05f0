from webui.log.storage.database import MemoryDatabase

from .stored import StoredSessionService


class InMemorySessionService(StoredSessionService):
    """Sessions that end with the process. As in ADK, an outdated copy may be appended to."""

    def __init__(self) -> None:
        super().__init__(MemoryDatabase(), refuse_stale=False)
