"""The page's words for a variant."""

from collections.abc import Sequence

from webui.experiments.setup import TurnSetup
from webui.lab.evals.variants import told_apart
from webui.ui.render.i18n import listed, t

from ..widgets import describe_fault


def describe(setup: TurnSetup, among: Sequence[TurnSetup] = ()) -> str:
    instructions = told_apart(setup.instructions, (each.instructions for each in among))
    descriptions = told_apart(setup.descriptions, (each.descriptions for each in among))
    changes = [
        setup.model,
        None if setup.temperature is None else t("evals.at_temperature", value=setup.temperature),
        *(t("evals.new_instruction", agent=agent) + excerpt for agent, excerpt in instructions),
        *(t("evals.new_description", tool=tool) + excerpt for tool, excerpt in descriptions),
        *map(describe_fault, setup.faults),
    ]
    return listed(filter(None, changes)) or t("evals.as_written")
