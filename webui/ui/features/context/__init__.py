"""The Context panel: what each prompt was made of, and what the session cost."""

from dataclasses import dataclass, field

from markupsafe import Markup

from webui.insights.calls import Call, Calls, Usage
from webui.insights.context import PROMPT_PARTS, split_prompt
from webui.insights.cost import PriceList, Route
from webui.insights.summaries import Summaries
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.stored_requests import is_model_call, stored_request
from webui.ui.render.call_chart import ChartColumn, call_chart, calls_on_page
from webui.ui.render.formats import number
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .prices import edit_prices


@dataclass
class Columns:
    """The columns on show. Each takes a read of its request, so they are kept."""

    session_id: str | None = None
    by_seq: dict[int, ChartColumn] = field(default_factory=dict)


@extend.panel("context", "context.title", order=110, shows=is_model_call)
def context_panel(page: Page) -> None:
    chart, cost = kit.html(Markup()), kit.html(Markup())

    async def show_chart() -> None:
        chart.set_content(await _chart(page))

    async def show_cost() -> None:
        usages = _usages(page)
        prices = await page.project.prices.of(usages) if usages else PriceList({}, {})
        cost.set_content(render("context/cost.html", usages=usages, prices=prices))

    async def set_prices(_: object) -> None:
        usages = _usages(page)
        edit_prices(page, [model for model, _ in usages], await page.project.prices.of(usages))

    page.on("context.prices", set_prices)
    page.watch(show_chart, "log", "selection", "app")
    page.watch(show_cost, "log", "prices")


def _usages(page: Page) -> dict[Route, Usage]:
    calls = page.view.fold(Calls)
    return {(model, calls.endpoints[model]): each for model, each in calls.usage_by_model.items()}


async def _chart(page: Page) -> Markup:
    calls = page.view.fold(Calls).of_agents
    if not calls:
        return kit.empty_html(t("context.empty"))
    shown, kept = calls_on_page(calls, page.selected), page.state(Columns)
    known = kept.by_seq if kept.session_id == page.session_id else {}
    session_id = page.session_id
    columns = [known.get(calls[each].seq) or await _column(page, calls[each]) for each in shown]
    if page.view.complete and page.session_id == session_id:
        kept.session_id, kept.by_seq = session_id, {each.call.seq: each for each in columns}
    compaction = (page.info and page.info.compaction) or {}
    return render(
        "context/chart.html",
        chart=call_chart(calls, shown, columns, compaction.get("token_threshold")),
        columns=columns,
        detail=next((each for each in columns if each.call.seq == page.selected), columns[-1]),
        parts=PROMPT_PARTS,
    )


async def _column(page: Page, call: Call) -> ChartColumn:
    request = await stored_request(page.session, call.seq)
    parts = {"unreported": call.prompt or 0}
    if request:
        split = split_prompt(request, page.view.fold(Summaries).texts, call.prompt)
        parts = {str(part): tokens for part, tokens in split.items()}
    tokens = call.prompt or sum(parts.values())
    title = t("explain.tokens", count=tokens, tokens=number(tokens))
    return ChartColumn(call, f"#{call.seq} · {title}", parts)
