"""Checks faults against the app that they are to break."""

from collections.abc import Iterable

from webui.base.errors import SettingsError
from webui.experiments.faults import Fault
from webui.hosting.project import Project


async def check_faults(project: Project, faults: Iterable[Fault]) -> None:
    """A fault on a mistyped tool would never fire, and the agent would seem to cope."""
    for fault in faults:
        info = await project.require("faults")
        tools = info.tools
        if fault.tool and fault.tool not in tools and info.runs_tools:
            raise SettingsError(
                f"{project.name} has no tool named {fault.tool!r} to break.",
                remedy=f"Its tools are: {', '.join(tools)}." if tools else "It has no tools.",
            )
