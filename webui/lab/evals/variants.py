"""The columns of a table. Each is a `TurnSetup`."""

from string import ascii_uppercase

from webui.base.errors import SettingsError
from webui.experiments.faults import Fault
from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project

from ..faults import check_faults, check_tool_names

LETTERS = ascii_uppercase
"""What the columns are called, and so how many there can be."""


def describe(setup: TurnSetup) -> str:
    """For the terminal and for files. The page has its own words."""
    changes = [
        setup.model,
        None if setup.temperature is None else f"temperature {setup.temperature:g}",
        *(f"instruction of {agent}" for agent in setup.instructions),
        *(f"description of {tool}" for tool in setup.descriptions),
        *map(_as_flag, setup.faults),
    ]
    return ", ".join(filter(None, changes)) or "as written"


async def check_variant(project: Project, setup: TurnSetup, *, calls_a_model: bool) -> None:
    """Raises for a change that could have no effect, or a model that cannot be reached."""
    info = await project.require("chat")
    await check_faults(project, setup.faults)
    check_tool_names(project, setup.descriptions)
    if app := project.app:
        agents = [node.name for node in info.root.walk() if node.kind == "llm"]
        if unknown := [name for name in setup.instructions if name not in agents]:
            raise SettingsError(
                f"{project.name} has no agent named {unknown[0]!r} to instruct.",
                remedy=f"Its agents are: {', '.join(agents)}.",
            )
        if calls_a_model and (setup.model or info.needs_model):
            app.model_settings(setup.model).endpoint_for()


def _as_flag(fault: Fault) -> str:
    return f"{fault.tool or 'model'}={fault.kind}" + (":once" if fault.once else "")
