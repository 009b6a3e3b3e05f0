"""The turns behind one figure of the overview."""

from collections.abc import Callable
from contextlib import suppress

from markupsafe import Markup

from webui.base.errors import SessionNotFoundError
from webui.base.escapes import unescaped
from webui.insights.overview import TurnBehind
from webui.log import Entry, Event, Retry
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import moment
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

_AT_A_TIME = 25


async def show_turns(
    page: Page, title: str, turns: list[TurnBehind], on_leave: Callable[[], object]
) -> None:
    rows: list[Markup] = []
    waiting = turns[::-1]

    async def show_more() -> None:
        for _ in range(min(_AT_A_TIME, len(waiting))):
            with suppress(SessionNotFoundError):  # It was deleted a moment ago.
                rows.append(await _row(page, waiting.pop()))
        body.set_content(Markup().join(rows))
        more.set_visibility(bool(waiting))

    async def open_turn(data: dict[str, str]) -> None:
        await page.open(session_id=data["session"], user=data["user"])
        page.select(int(data["at"]))
        dialog.close()
        on_leave()

    page.on("overview.open", open_turn)
    with kit.dialog(f"{title} · {t('overview.turn_count', count=len(turns))}") as dialog:
        body = kit.testid(kit.html(""), "overview-turns")
        more = kit.button(t("overview.more"), kit.one_at_a_time(show_more), testid="more-turns")
        more.set_visibility(False)
    dialog.classes("overview-turns")
    await show_more()


async def _row(page: Page, turn: TurnBehind) -> Markup:
    store, key = page.project.store, turn.session.key
    opener, entry = await store.entry(key, turn.start + 1), await store.entry(key, turn.seq)
    is_message = isinstance(opener, Event) and opener.author == "user"
    return render(
        "overview/turn.html",
        turn=turn,
        user=None if key.user_id == page.user else key.user_id,
        when=moment(entry.timestamp) if entry else None,
        message=_gist(opener) if is_message else "",
        gist=_gist(entry),
    )


def _gist(entry: Entry | None) -> str:
    if not isinstance(entry, Event):
        return entry.message if isinstance(entry, Retry) else ""
    results = " · ".join(
        unescaped(each.text[:1800])[:300] for each in entry.turnscope.observations or ()
    )
    return results or entry.error_message or entry.text
