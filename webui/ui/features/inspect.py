"""The Inspect panel: the selected entry as JSON and, for a model call, its exact request."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from nicegui import ui

from webui.insights import requests
from webui.insights.calls import Call, Calls
from webui.insights.requests import Request
from webui.log import Entry, Event, Paced, ParameterAdapted, Retry, TurnStarted
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.stored_requests import stored_request
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.templates import render
from webui.ui.timeline.rows import agent_title

_TABS = ("messages", "json", "changes", "response", "curl")

_MOST_CHARACTERS = 200_000
"""What a browser lays out without a pause. The download has the rest."""


@dataclass
class Inspector:
    tab: str = "messages"
    shown: tuple[Any, ...] = ()


@extend.panel("inspect", "inspect.title", order=40, shows=lambda entry: True)
def inspect_panel(page: Page) -> None:
    state, body = page.state(Inspector), kit.html(Markup())

    async def show() -> None:
        entry = page.view.entry(page.selected)
        # A growing log must not redraw the panel under someone who is reading it.
        wanted = (page.session_id, entry and entry.seq, state.tab, page.view.complete)
        if wanted != state.shown:
            state.shown = wanted
            empty = kit.empty_html(t("inspect.empty"))
            body.set_content(await _inspect(page, entry, state.tab) if entry else empty)

    def choose_tab(data: dict[str, str]) -> None:
        if data["tab"] in _TABS:
            state.tab = data["tab"]
            page.notify("inspect")

    async def download(data: dict[str, str]) -> None:
        seq = int(data["entry"])
        if entry := page.view.entry(seq):
            value = (
                await stored_request(page.session, seq)
                if data["what"] == "request"
                else entry.to_json()
            )
            ui.download.content(requests.as_json(value), f"{data['what']}-{seq}.json")

    page.on("inspect.tab", choose_tab)
    page.on("inspect.download", download)
    page.watch(show, "log", "selection", "inspect")


async def _inspect(page: Page, entry: Entry, tab: str) -> Markup:
    call = page.view.fold(Calls).by_seq.get(entry.seq)
    return render(
        "inspect/entry.html",
        entry=entry,
        title=agent_title(page.view, entry.seq, entry.author),
        json=requests.as_json(entry.to_json()),
        call=call,
        tabs=_TABS,
        tab=tab,
        tab_body=call and await _tab_body(page, entry, call, tab),
        limit=_MOST_CHARACTERS,
    )


async def _tab_body(page: Page, entry: Entry, call: Call, tab: str) -> Markup:
    if tab == "response":
        event = entry if isinstance(entry, Event) else None
        compaction = event and event.actions.compaction
        content = compaction.compacted_content if compaction else event and event.content
        return render(
            "inspect/response.html",
            event=event,
            reply=call.record.reply or content,
            failed_reasoning=call.record.failed_reasoning,
            failure=event.turnscope.failure if event else getattr(entry, "failure", None),
            setbacks=_setbacks(page.view, entry),
        )
    request = await stored_request(page.session, call.seq)
    if request is None:
        return kit.empty_html(t("inspect.no_request"))
    if tab == "changes":
        return await _changes(page, call, request)
    if tab == "messages":
        return render(
            "inspect/messages.html",
            rebuilt=call.record.base_url is None,
            settings={k: requests.as_line(v) for k, v in requests.read_settings(request).items()},
            tools=requests.read_tools(request),
            messages=requests.read_messages(request),
        )
    if tab == "json":
        return _source(call, requests.as_json(request), "json")
    if call.record.base_url is None:
        return kit.empty_html(t("inspect.no_address"))
    command = requests.as_curl(
        request, call.record.base_url, call.record.dialect, call.record.model
    )
    return _source(call, command, "bash")


def _source(call: Call, text: str, language: str) -> Markup:
    return render(
        "inspect/request.html", call=call, text=text, language=language, limit=_MOST_CHARACTERS
    )


async def _changes(page: Page, call: Call, request: Request) -> Markup:
    before = call.previous and await stored_request(page.session, call.previous.seq)
    if not before:
        return kit.empty_html(t("inspect.no_previous"))
    old, new = requests.request_text(before), requests.request_text(request)
    return render("inspect/changes.html", previous=call.previous, old=old, new=new)


def _setbacks(view: SessionView, entry: Entry) -> list[Entry]:
    """The retries, waits and adaptations that came before this reply."""
    notes: list[Entry] = []
    calls = view.fold(Calls).by_seq
    for seq in range(entry.seq - 1, 0, -1):
        earlier = view.entry(seq)
        if earlier is None or isinstance(earlier, TurnStarted):
            break
        if earlier.branch == entry.branch and seq in calls:
            break
        if earlier.branch == entry.branch and isinstance(earlier, Retry | Paced | ParameterAdapted):
            notes.append(earlier)
    return notes[::-1]
