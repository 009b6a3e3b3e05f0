"""A list that is cut short says so."""

from types import SimpleNamespace as Fields

import pytest

from tests.support.logs import Log
from webui.insights.requests import read_messages
from webui.insights.summaries import Summaries
from webui.lab.evals.results import Difference, EvalResult
from webui.ui.render.templates import render


@pytest.mark.parametrize("unlisted", [0, 3])
def test_the_failures_that_a_summary_lost(unlisted):
    log = Log()
    log.ask("Go.")
    for number in range(40 + unlisted):
        log.tool(f"tool_{number}", "[TOOL_ERROR] It is down.")
    log.summary("A trip.")
    html = render("summaries/card.html", summary=Summaries(log).attempts[-1], turns="")
    assert (f'<li class="muted">and {unlisted} more' in html) == bool(unlisted)


@pytest.mark.parametrize("unlisted", [0, 1])
def test_the_messages_of_a_held_request(unlisted):
    request = {"messages": [{"role": "user", "content": "Go on."}] * (201 + unlisted)}
    html = render("lab/request.html", messages=read_messages(request))
    assert ("Only the last 200 are shown." in html) == bool(unlisted)


@pytest.mark.parametrize("unlisted", [0, 7])
def test_the_lines_in_which_a_request_differs(unlisted):
    differences = [Difference(1, "request", detail="+new\n" * (300 + unlisted))]
    result = EvalResult("a", differences)
    trial = Fields(status="failed", measures=None, failure=None)
    html = render(
        "evals/tests.html",
        cases=[Fields(name="a", adk_file=None, not_applied=())],
        latest={"a": Fields(is_stale=False, trial=trial, batch=Fields(mode="recorded"))},
        results={"a": result},
        running=False,
    )
    assert (f"and {unlisted} more" in html) == bool(unlisted)


def test_a_check_that_cannot_be_applied_is_named_before_any_run():
    case = Fields(name="a", adk_file=None, not_applied=["safety_v1"])
    html = render("evals/tests.html", cases=[case], latest={}, results={}, running=False)
    assert 'data-testid="not-applied"' in html and "safety_v1" in html
