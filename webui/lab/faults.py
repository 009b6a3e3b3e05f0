"""Checks faults, and whatever else names a tool, against the app."""

from collections.abc import Collection, Iterable

from webui.base.errors import SettingsError
from webui.experiments.faults import Fault
from webui.hosting.project import Project
from webui.log.pending import CONTROL_CALLS


async def check_faults(project: Project, faults: Iterable[Fault]) -> None:
    """A fault on a mistyped tool would never fire, and the agent would seem to cope."""
    for fault in faults:
        tools = (await project.require("faults")).tools
        if fault.tool and fault.tool not in tools and project.can("list_tools"):
            raise _no_such_tool(project, f"{fault.tool!r} to break", tools)


def check_tool_names(project: Project, names: Iterable[str]) -> None:
    """A check on a mistyped tool could never fail."""
    if project.can("list_tools") and project.info:
        tools = project.info.tools
        if unknown := [name for name in names if name not in {*tools, *CONTROL_CALLS}]:
            raise _no_such_tool(project, repr(unknown[0]), tools)


def _no_such_tool(project: Project, wanted: str, tools: Collection[str]) -> SettingsError:
    return SettingsError(
        f"{project.name} has no tool named {wanted}.",
        remedy=f"Its tools are: {', '.join(tools)}." if tools else "It has no tools.",
    )
