"""Two sessions of one app, side by side."""

import asyncio
from itertools import islice

from markupsafe import Markup
from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.insights.compare import compare_sessions, setup_changes
from webui.log.storage import SessionInfo, SessionStore
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.session_names import describe_all
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

_MOST_TURNS = 20
"""Past this, two sessions have nothing in common that a diff could show."""


@extend.panel("compare", "compare.title", order=130)
def compare_panel(page: Page) -> None:
    with kit.column():
        ui.label(t("compare.hint")).classes("muted")
        with kit.row():
            kit.button(t("compare.open"), lambda: compare(page, page.session_id), testid="compare")


@extend.session_action("compare.open", order=40)
async def compare(page: Page, session_id: str | None) -> None:
    """Starts with the likeliest partner: the open session, else the parent, a fork, the latest."""
    sessions = await _sessions(page)
    if len(sessions) < 2:
        raise TurnscopeError(t("compare.too_few"), remedy=t("compare.too_few_remedy"))
    chosen = sessions.get(session_id or "") or next(iter(sessions.values()))
    forks = [each.id for each in sessions.values() if each.parent_id == chosen.id]
    likeliest = (page.session_id, chosen.parent_id, *forks, *sessions)
    other = next(sessions[each] for each in likeliest if each in sessions and each != chosen.id)
    older, newer = sorted((chosen, other), key=lambda each: each.created)
    await open_comparison(page, older.id, newer.id)


async def open_comparison(page: Page, left_id: str, right_id: str) -> None:
    """Shows two sessions of the page's app and user in a dialog."""
    titles = describe_all(page, await _sessions(page))
    first_view = await _comparison(page, [left_id, right_id])

    async def show() -> None:
        body.set_content(await _comparison(page, [each.value for each in pickers]))

    with kit.dialog(t("compare.dialog"), wide=True):
        with kit.box("side-by-side"):
            pickers = [
                kit.select(t(f"compare.{side}"), titles, each, show, testid=f"compare-{side}")
                for side, each in (("left", left_id), ("right", right_id))
            ]
        body = kit.html(first_view)


async def _comparison(page: Page, session_ids: list[str]) -> Markup:
    sessions = [page.project.session(page.user, each) for each in session_ids]
    left, right = [await each.read() for each in sessions]
    comparison = await asyncio.to_thread(compare_sessions, left, right)
    changes = []
    for calls in comparison.calls_to_compare():
        places = zip(sessions, calls, strict=True)
        requests = [await _store(page).request(each.store_key, call.seq) for each, call in places]
        changes += setup_changes(calls, requests)
    turns = comparison.differing_turns()
    return render(
        "compare/comparison.html",
        sides=(comparison.left, comparison.right),
        changes=changes,
        divergence=comparison.divergence,
        turns=list(islice(turns, _MOST_TURNS)),
        more_turns=sum(1 for _ in turns),
    )


def _store(page: Page) -> SessionStore:
    return page.project.store


async def _sessions(page: Page) -> dict[str, SessionInfo]:
    infos = await _store(page).infos(page.project.storage_name, page.user)
    return {info.id: info for info in infos}
