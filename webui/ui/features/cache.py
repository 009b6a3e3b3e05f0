"""The Cache panel: what each call reused, and why one missed."""

import asyncio
from collections.abc import Mapping

from markupsafe import Markup

from webui.hosting.session import HostedSession
from webui.insights.cache import explain_miss
from webui.insights.calls import Call, Calls
from webui.insights.requests import Request
from webui.log import CacheDecision
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.listing import Listing
from webui.ui.core.page import Page
from webui.ui.core.row_list import RowList
from webui.ui.core.stored_requests import is_model_call, stored_request
from webui.ui.core.view import SessionView
from webui.ui.render.call_chart import ChartColumn, call_chart, calls_on_page
from webui.ui.render.formats import number
from webui.ui.render.i18n import t
from webui.ui.render.templates import render
from webui.ui.timeline.rows import agent_title


async def _explain_all(view: SessionView, session: HostedSession) -> Markup:
    """For an exported file, which shows each when its call is clicked."""
    calls = view.fold(Calls)
    missed = [call for call in calls.answered if call.result != "hit"]
    seqs = {each.seq for call in missed for each in (call, call.previous) if each}
    requests = await session.project.store.requests(session.store_key, seqs)
    reasons = await asyncio.to_thread(
        lambda: [(call, _why(calls, call, requests)) for call in reversed(missed)]
    )
    return render("cache/every_why.html", latest=calls.latest_miss, reasons=reasons)


async def _explain(
    view: SessionView, session: HostedSession | None, selected: int | None
) -> Markup:
    """The selected call if it missed; else the latest miss, so that nobody has to hunt for one."""
    calls = view.fold(Calls)
    for call in (calls.by_seq.get(selected or 0), calls.latest_miss):
        if call and call.result != "hit":
            pair = (each for each in (call, call.previous) if each)
            requests = {each.seq: await stored_request(session, each.seq) for each in pair}
            if why := _why(calls, call, requests):
                return why
    return Markup()


def _why(calls: Calls, call: Call, requests: Mapping[int, Request | None]) -> Markup:
    """Where a request is lacking, it says what the log alone shows."""
    previous = requests.get(call.previous.seq) if call.previous else None
    miss = explain_miss(calls, call, requests.get(call.seq), previous)
    return render("cache/why.html", call=call, miss=miss) if miss else Markup()


_LISTING = Listing[Call](
    rows=lambda view: view.fold(Calls).answered,
    render=lambda scene, call: _row(scene.view, call),
    seq=lambda call: call.seq,
    empty="cache.empty",
    classes="cache-list",
    overview=lambda view: _overview(view.fold(Calls), None),
)


@extend.panel(
    "cache", "cache.title", order=30, shows=is_model_call, export=_LISTING, export_lead=_explain_all
)
def cache_panel(page: Page) -> None:
    overview, explanation = kit.html(Markup()), kit.html(Markup())
    RowList(
        page,
        rows=lambda: page.view.fold(Calls).answered,
        render=lambda call: _row(page.view, call),
        key=lambda call: call.seq,
        empty=lambda: kit.empty_html(t("cache.empty")),
        newest_first=True,
        row_height=30,
    ).classes("cache-list")

    async def show() -> None:
        calls = page.view.fold(Calls)
        overview.set_content(_overview(calls, page.selected) if calls.answered else "")
        explanation.set_content(await _explain(page.view, page.session, page.selected))

    page.watch(show, "log", "selection")


def _overview(calls: Calls, selected: int | None) -> Markup:
    shown = calls_on_page(calls.answered, selected)
    columns = [_column(calls.answered[index]) for index in shown]
    chart = call_chart(calls.answered, shown, columns)
    return render("cache/overview.html", usage=calls.usage, columns=columns, chart=chart)


def _column(call: Call) -> ChartColumn:
    prompt, title = call.prompt or 0, f"#{call.seq} · {_counts(call)}"
    if call.cached is None:
        return ChartColumn(call, title, {"unreported": prompt})
    return ChartColumn(call, title, {"cached": call.cached, "uncached": prompt - call.cached})


def _row(view: SessionView, call: Call) -> Markup:
    decision = _decision(call.record.cache) if call.record.cache else ""
    agent = call.agent and agent_title(view, call.seq, call.agent)
    return render("cache/row.html", call=call, agent=agent, counts=_counts(call), decision=decision)


def _counts(call: Call) -> str:
    if call.prompt is None:
        return t("cache.no_usage")
    if call.cached is None:
        return t("cache.prompt_only", prompt=number(call.prompt))
    return t("cache.counts", cached=number(call.cached), prompt=number(call.prompt))


def _decision(decision: CacheDecision) -> str:
    if decision.renewed_because:
        return t(f"cache.renewed.{decision.renewed_because}")
    return t(
        f"cache.decision.{decision.action}",
        uses=decision.uses,
        max_uses=decision.max_uses,
        minimum=number(decision.minimum_tokens or 0),
        problem=decision.problem,
    )
