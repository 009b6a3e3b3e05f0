"""ADK's path to `AlreadyExistsError`."""

from webui.base.errors import AlreadyExistsError

__all__ = ["AlreadyExistsError"]
