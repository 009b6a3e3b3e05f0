"""Where the teacher is."""

from dataclasses import dataclass

from webui.hosting.session import HostedSession
from webui.server.lessons import Step, Take


@dataclass(frozen=True, slots=True)
class Place:
    session: HostedSession
    position: int | None = None
    """The last entry that a replay shows, or None outside a replay."""
    take: Take | None = None
    step: Step | None = None
    is_left: bool = False
    """Whether the teacher has gone on to something that the link does not show."""
