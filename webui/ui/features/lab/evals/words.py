"""The page's words for a variant."""

from webui.experiments.setup import TurnSetup
from webui.ui.render.i18n import listed, t

from ..widgets import describe_fault


def describe(setup: TurnSetup) -> str:
    changes = [
        setup.model,
        None if setup.temperature is None else t("evals.at_temperature", value=setup.temperature),
        *(t("evals.new_instruction", agent=agent) for agent in setup.instructions),
        *(t("evals.new_description", tool=tool) for tool in setup.descriptions),
        *map(describe_fault, setup.faults),
    ]
    return listed(filter(None, changes)) or t("evals.as_written")
