"""ADK's path to `SessionNotFoundError`."""

from webui.base.errors import SessionNotFoundError

__all__ = ["SessionNotFoundError"]
