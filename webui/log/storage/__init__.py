"""The database behind the session, artifact and memory services. Internal: not public API."""

from .catalog import SessionInfo
from .dump import SessionDump
from .keys import SessionKey, is_shared
from .search import SearchHit
from .store import SessionStore

__all__ = ["SearchHit", "SessionDump", "SessionInfo", "SessionKey", "SessionStore", "is_shared"]
