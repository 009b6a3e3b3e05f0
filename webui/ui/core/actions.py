"""The buttons that features offer on rows."""

import inspect

from markupsafe import Markup

from webui.log import Entry, Observation
from webui.ui.extend import ACTIONS, Place, Target
from webui.ui.render.templates import render

from .page import Page


def action_buttons(
    page: Page, place: Place, entry: Entry, observation: Observation | None = None
) -> Markup:
    if page.replaying or page.presenting:
        return Markup()
    target = Target(entry, observation)
    offered = [
        (action.label, action.disabled and action.disabled(page, target))
        for action in ACTIONS[place]
        if action.when is None or action.when(page, target)
    ]
    if not offered:
        return Markup()
    return render("shell/actions.html", offered=offered, place=place, target=target)


async def run_action(page: Page, data: dict[str, str]) -> None:
    entry = page.view.entry(int(data["on"]))
    if entry is None:
        return  # The page has moved on to another session.
    observations = getattr(getattr(entry, "turnscope", None), "observations", None) or ()
    observation = next((each for each in observations if each.call_id == data.get("call")), None)
    action = next(each for each in ACTIONS[data["place"]] if each.label == data["label"])
    if inspect.iscoroutine(work := action.run(page, Target(entry, observation))):
        await work
