"""Chooses the command that a table runs in a watched folder.

The watch source is imported at first use, since other projects never need it.
"""

from typing import TYPE_CHECKING, Any, cast

from webui.base.errors import SettingsError
from webui.hosting.project import Project
from webui.hosting.session import HostedSession

if TYPE_CHECKING:
    from webui.sources.watch.driver import WatchDriver


async def command_of(project: Project, session: HostedSession | None) -> str | None:
    """Returns the session's command, or the latest one if the session is new."""
    if not project.can("run_command"):
        return None
    return await cast("WatchDriver", project.driver).command_of(session)


def command_taking_messages(project: Project, line: str | None) -> str:
    """Returns the line of that command, or else of the latest. Raises if it cannot be run."""
    from webui.sources.watch.commands import MESSAGE

    command = cast("WatchDriver", project.driver).commands.find(line)
    if not command.takes_message:
        raise SettingsError(
            f"`{command}` takes no message.",
            remedy=f"Watch it with {MESSAGE} as one of its arguments.",
            case="takes_no_message",
        )
    return str(command)


def state_naming(line: str) -> dict[str, Any]:
    """Returns the state with which a session runs this command."""
    from webui.sources.watch.driver import COMMAND

    return {COMMAND: line}
