"""The columns of a table. Each is a `TurnSetup`."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase

from webui.base.errors import SettingsError
from webui.base.text import clip, shared_length
from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project

from ..faults import check_faults, check_tool_names

LETTERS = ascii_uppercase
"""What the columns are called, and so how many there can be."""

_CHARS_BEFORE, _EXCERPT_CHARS = 15, 50


def describe(setup: TurnSetup, among: Sequence[TurnSetup] = ()) -> str:
    """Names a column for the terminal and for files. The page has its own words."""
    instructions = told_apart(setup.instructions, (each.instructions for each in among))
    descriptions = told_apart(setup.descriptions, (each.descriptions for each in among))
    changes = [
        setup.model,
        None if setup.temperature is None else f"temperature {setup.temperature:g}",
        *(f"instruction of {agent}{excerpt}" for agent, excerpt in instructions),
        *(f"description of {tool}{excerpt}" for tool, excerpt in descriptions),
        *map(str, setup.faults),
    ]
    return ", ".join(filter(None, changes)) or "as written"


def told_apart(
    texts: Mapping[str, str], columns: Iterable[Mapping[str, str]]
) -> list[tuple[str, str]]:
    """Pairs each name with a quotation from where its text departs from the other columns'.

    The quotation is empty if no other column has another text under that name.
    """
    named, columns = [], list(columns)
    for name, text in texts.items():
        rivals = [each[name] for each in columns if each.get(name, text) != text]
        start = max([0, *(shared_length(text, each) - _CHARS_BEFORE for each in rivals)])
        excerpt = "…" * bool(start) + clip(" ".join(text[start:].split()), _EXCERPT_CHARS)
        named.append((name, f" “{excerpt}”" if rivals else ""))
    return named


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
