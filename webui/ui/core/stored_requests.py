"""The requests behind a session's model calls."""

from webui.hosting.session import HostedSession
from webui.insights.requests import Request
from webui.log import Entry, Event


def is_model_call(entry: Entry) -> bool:
    return isinstance(entry, Event) and entry.turnscope.model_call is not None


async def stored_request(session: HostedSession | None, seq: int) -> Request | None:
    """None where none was stored, as in a session imported from `adk web`."""
    if session is None:
        return None
    return await session.project.services.sessions.get_request(**session.key, seq=seq)
