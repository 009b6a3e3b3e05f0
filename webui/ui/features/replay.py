"""Plays a stored session again, with no model: the page shows a prefix of the log."""

import asyncio
import re
from functools import partial

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.log import Entry, ToolFinished, TurnStarted
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.feed import SLICE
from webui.ui.core.page import Page
from webui.ui.core.view import SessionView
from webui.ui.extend import Target
from webui.ui.render.i18n import t
from webui.ui.timeline.lines import describe

_SPEEDS = (0.5, 1, 2, 4, 16)
_SHORTEST_GAP, _LONGEST_GAP = 0.7, 2.5
"""Seconds between two entries at normal speed: time to read, and no waiting for a slow tool."""
_ADDRESS_PAUSE = 0.35
"""Seconds between two changes of the address. Safari refuses more than 100 in 30 seconds."""


class Player:
    def __init__(self) -> None:
        self.position = 0
        """The last entry that is shown, or is about to be."""
        self.playing = False
        self.speed: float = 1


def position_of(page: Page) -> int | None:
    """The last entry that the tab's replay shows, or None outside a replay."""
    return page.state(Player).position if page.replaying else None


async def seek(page: Page, seq: int) -> None:
    """Starts a replay if there is none."""
    if not page.feed.view.turns:
        raise TurnscopeError(t("replay.nothing"))
    await page.feed.complete()
    whole, player = page.feed.view, page.state(Player)
    if not whole.complete:
        return  # Its reading failed, which the page shows.
    seq = player.position = min(max(seq, 0), whole.last_seq)
    near = page.moment is not None and 0 <= seq - page.moment.last_seq <= SLICE
    moment = page.moment if page.moment and near else SessionView()
    moment.verdicts = whole.verdicts
    while moment.last_seq < seq:
        for entry in whole.entries[moment.last_seq : min(moment.last_seq + SLICE, seq)]:
            moment.add(entry)
        moment.fold_like(page.view)
        if moment.last_seq < seq:
            await asyncio.sleep(0)
            if player.position != seq or page.feed.view is not whole:
                return  # The user has moved on.
    began = page.moment is None
    page.moment = moment
    page.select(seq or None)
    page.notify("log", "replay")
    if began:
        page.bring_forward("chat")
        page.notify("mode")


async def step(page: Page, by: int) -> None:
    """To the next entry that changes what is on screen."""
    await page.feed.complete()
    whole = page.feed.view
    if not page.replaying:
        page.state(Player).position = 0 if by > 0 else whole.last_seq
    seq = page.state(Player).position + by
    while (entry := whole.entry(seq)) and _is_silent(whole, entry):
        seq += by
    await seek(page, seq)


def _is_silent(view: SessionView, entry: Entry) -> bool:
    return isinstance(entry, TurnStarted | ToolFinished) or describe(view, entry).tone == "quiet"


async def _play(page: Page) -> None:
    player, whole = page.state(Player), page.feed.view
    while whole.complete and player.position < whole.last_seq:
        await step(page, 1)
        shown, coming = whole.entry(player.position), whole.entry(player.position + 1)
        if shown and coming:
            gap = min(max(coming.timestamp - shown.timestamp, _SHORTEST_GAP), _LONGEST_GAP)
            await asyncio.sleep(gap / player.speed)
    player.playing = False
    page.notify("replay")


def _pause(page: Page) -> None:
    page.cancel("replay")
    page.state(Player).playing = False
    page.notify("replay")


async def _play_or_pause(page: Page) -> None:
    player = page.state(Player)
    if player.playing:
        _pause(page)
        return
    if not page.replaying or player.position == page.feed.view.last_seq:
        await seek(page, 0)
    player.playing = True
    page.spawn("replay", _play(page))


async def _step_by_hand(page: Page, by: int) -> None:
    _pause(page)
    await step(page, by)


def leave(page: Page) -> None:
    _pause(page)
    page.moment, page.state(Player).position = None, -1
    page.set_query("replay", None)
    page.notify("log", "mode", "stream")


def _follow_address(page: Page) -> None:
    """Takes up the replay that the address names, as it does after a reload or a restart."""
    _pause(page)
    position = page.query.get("replay", "")
    if re.fullmatch(r"\d{1,9}", position) and page.feed.view.turns and not page.replaying:
        page.moment = SessionView()  # Nothing is shown early while the log is being read.
        page.state(Player).position = int(position)
        page.spawn("replay", seek(page, int(position)))


async def _keep_in_address(page: Page) -> None:
    position = str(position_of(page)) if page.replaying else None
    if position != page.query.get("replay"):
        page.set_query("replay", position)
        await asyncio.sleep(_ADDRESS_PAUSE)


@extend.session_action("replay.title", order=30)
async def _replay_session(page: Page, session_id: str) -> None:
    if session_id != page.session_id:
        await page.open(session_id=session_id)
    await _play_or_pause(page)


@extend.action("event", "replay.from_here", order=90)
async def _replay_from(page: Page, target: Target) -> None:
    await seek(page, target.seq)


@extend.slot("header_end", order=70)
def _button(page: Page) -> None:
    async def toggle() -> None:
        if page.replaying:
            leave(page)
        else:
            await _play_or_pause(page)

    button = kit.icon_button("history", t("replay.title"), toggle, "replay")
    button.classes("for-audience only-presenting")
    page.watch(lambda: button.set_visibility(bool(page.feed.view.turns)), "session", "running")
    page.watch(partial(_follow_address, page), "session")
    page.watch(partial(_keep_in_address, page), "replay", "mode")
    page.on("replay", lambda _: toggle())
    page.on("replay_step", lambda data: _step_by_hand(page, int(data["by"])))


@extend.slot("strip", order=100)
def _bar_while_replaying(page: Page) -> None:
    page.live(lambda: _bar(page) if page.replaying else None, "mode")
    page.watch(lambda: kit.set_page_class("replaying", page.replaying), "mode")


def _bar(page: Page) -> None:
    player = page.state(Player)

    def change_speed() -> None:
        player.speed = _SPEEDS[(_SPEEDS.index(player.speed) + 1) % len(_SPEEDS)]
        page.notify("replay")

    async def scrub(seq: float) -> None:
        _pause(page)
        await seek(page, int(seq))

    def show() -> None:
        last_seq = page.feed.view.last_seq
        play.props.update(icon="pause" if player.playing else "play_arrow")
        slider.props.update(max=last_seq, value=player.position)
        place.set_text(f"{player.position} / {last_seq}")
        speed.set_text(f"{player.speed:g}×")

    with kit.testid(kit.box("replay-bar hstack"), "replay-bar"):
        back, ahead = partial(_step_by_hand, page, -1), partial(_step_by_hand, page, 1)
        kit.icon_button("skip_previous", t("replay.back"), back, "replay-back")
        toggle = partial(_play_or_pause, page)
        play = kit.icon_button("play_arrow", t("replay.play"), toggle, "replay-play")
        kit.icon_button("skip_next", t("replay.forward"), ahead, "replay-forward")
        slider = kit.testid(kit.box("grow", "input"), "replay-slider").props("type=range min=0")
        slider.props["aria-label"] = t("replay.position")
        slider.on(
            "input",
            lambda event: scrub(event.args),
            js_handler="(event) => emit(event.target.valueAsNumber)",
            throttle=0.05,
        )
        place = kit.testid(ui.label().classes("muted took"), "replay-position")
        speed = kit.button("", change_speed, "quiet repeats", "replay-speed")
        speed.props["title"] = t("replay.speed")
        kit.button(t("replay.leave"), partial(leave, page), testid="leave-replay")
        page.watch(show, "replay")
