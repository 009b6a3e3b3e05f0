"""Whom a stored thing belongs to."""

import json
from typing import NamedTuple

from webui.base.errors import SessionBusyError, SessionNotFoundError

APP_PREFIX = "app:"
USER_PREFIX = "user:"
TEMP_PREFIX = "temp:"


class SessionKey(NamedTuple):
    app_name: str
    user_id: str
    session_id: str

    def not_found(self) -> SessionNotFoundError:
        return SessionNotFoundError(
            f"Session not found: {self.session_id!r}, of user {self.user_id!r} "
            f"in app {self.app_name!r}."
        )

    def busy(self) -> SessionBusyError:
        return SessionBusyError(
            f"Session {self.session_id!r} is running a turn.",
            remedy="Wait for it to end, or stop it.",
        )


def owner(*names: str) -> str:
    """One unambiguous value for an app, for an app's user, or for that user's session."""
    return json.dumps(names)


def is_shared(name: str) -> bool:
    """Whether this state key reaches beyond its session."""
    return name.startswith((APP_PREFIX, USER_PREFIX))
