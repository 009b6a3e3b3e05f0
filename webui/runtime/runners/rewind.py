"""Takes a session back to before one of its turns."""

import json
from typing import Any

from webui.base.keys import REDACTED, redact
from webui.log import Event, EventActions, InitialState
from webui.log.event import new_id
from webui.log.storage import is_shared

from ..context.turn import Services
from ..sessions import Session
from ..types import Part


async def rewind(services: Services, session: Session, invocation_id: str) -> None:
    starts = (entry.seq for entry in session.log if entry.invocation_id == invocation_id)
    first_seq = next(starts, None)
    if first_seq is None:
        raise ValueError(f"The session has no turn {invocation_id} to rewind to.")
    state: dict[str, Any] = {}
    versions: dict[str, int] = {}
    saved_since: set[str] = set()
    for entry in session.log:
        if isinstance(entry, InitialState):
            state |= entry.state
        elif isinstance(entry, Event) and entry.seq < first_seq:
            state |= entry.actions.state_delta
            versions |= entry.actions.artifact_delta
        elif isinstance(entry, Event):
            saved_since |= entry.actions.artifact_delta.keys()
    actions = EventActions(rewind_before_invocation_id=invocation_id)
    for key, value in session.state.items():
        if not is_shared(key) and not _is_same(value, state.get(key)):
            actions.state_delta[key] = state.get(key)
    for name in sorted(name for name in saved_since if not is_shared(name)):
        first_rewound = _first_version_since(session, name, first_seq)
        before = versions.get(name, first_rewound - 1)
        actions.artifact_delta[name] = await _restore(services, session, name, before)
    marker = Event(invocation_id=f"e-{new_id()}", author="user", actions=actions)
    await services.sessions.append_event(session, marker)


def _is_same(current: Any, logged: Any) -> bool:
    """After a restart the log reads `[redacted]` for a token that the state still holds."""
    if current == logged:
        return True
    old = json.dumps(logged, default=str)
    return REDACTED in old and redact(json.dumps(current, default=str)) == redact(old)


def _first_version_since(session: Session, name: str, seq: int) -> int:
    events = (entry for entry in session.log if isinstance(entry, Event) and entry.seq >= seq)
    return next(e.actions.artifact_delta[name] for e in events if name in e.actions.artifact_delta)


async def _restore(services: Services, session: Session, name: str, version: int) -> int:
    """Saves the old version again; or, as in ADK, an empty one if the file was not there yet."""
    if services.artifacts is None:
        raise ValueError(f"To restore the artifact {name}, the Runner needs an artifact service.")
    address: dict[str, Any] = {
        "app_name": session.app_name,
        "user_id": session.user_id,
        "session_id": session.id,
        "filename": name,
    }
    old = (
        await services.artifacts.load_artifact(**address, version=version) if version >= 0 else None
    )
    empty = Part.from_bytes(data=b"", mime_type="application/octet-stream")
    return await services.artifacts.save_artifact(**address, artifact=old or empty)
