"""What the user can decide about a verdict: dismiss a finding, or let a tool stand in."""

from typing import cast

from webui.insights.flags import Dismissal, Finding, StandIn
from webui.log import Event
from webui.ui.core.page import Page


def decide_finding(page: Page, data: dict[str, str]) -> None:
    answer = page.view.entry(int(data["on"]))
    if isinstance(answer, Event):
        dismissal = Dismissal.of(answer, cast(Finding, data["finding"]))
        if "undo" not in data:
            page.project.corrections.add(dismissal)
            return
        for each in page.project.corrections.read().about([answer]):
            if isinstance(each, Dismissal) and each.finding == dismissal.finding:
                page.project.corrections.remove(each)


def decide_stand_in(page: Page, data: dict[str, str]) -> None:
    corrections = page.project.corrections
    if "undo" not in data:
        corrections.add(StandIn(tool=data["other"], stands_in_for=data["tool"]))
        return
    # An imported session brings stand-ins of its own, each for one result.
    for each in corrections.read():
        if isinstance(each, StandIn) and (each.tool, each.stands_in_for) == (
            data["other"],
            data["tool"],
        ):
            corrections.remove(each)
