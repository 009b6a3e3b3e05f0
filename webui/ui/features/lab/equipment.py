"""Puts the armed faults and the step-through into the turns that this tab starts."""

from dataclasses import dataclass, field
from typing import Any

from webui.ui.core.page import Page

from .subject import lab, why_disabled


@dataclass(slots=True)
class Steps:
    """Where this tab's turns pause."""

    on: bool = False
    skipped: set[str | None] = field(default_factory=set)
    """Tools by name, and None for the model."""


def stopping_places(page: Page) -> tuple[str | None, ...]:
    """Not the tools that the runtime adds, such as `transfer_to_agent`."""
    return (None, *page.info.tools) if page.info else (None,)


def follow_lab(page: Page) -> None:
    """Turns the lab's news into the topic "lab", and keeps the tab's turns equipped."""

    async def listen() -> None:
        with lab(page).news.listening() as listener:
            while True:
                page.notify("lab")
                await listener.take()

    page.watch(lambda: page.spawn("lab", listen()), "app")
    page.watch(lambda: equip_turns(page), "app", "session", "lab", "steps")


def equip_turns(page: Page) -> None:
    plugins: list[Any] = []
    steps = page.state(Steps)

    def stops_before(tool: str | None) -> bool:
        return steps.on and tool in stopping_places(page) and tool not in steps.skipped

    if steps.on and not why_disabled(page):
        from webui.experiments.stepping import StepPlugin

        plugins.append(StepPlugin(lab(page).pauses, stops_before))
    if faults := lab(page).faults.get(page.user):
        from webui.experiments.faults import FaultPlugin

        plugins.append(FaultPlugin(faults))
    page.turn_options["plugins"] = plugins
