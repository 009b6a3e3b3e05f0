"""How a tab starts turns."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec

from webui.hosting.running_turn import RunningTurn
from webui.log.content import Content
from webui.ui import extend

from .page import Page

P = ParamSpec("P")
Command = Callable[Concatenate[Page, P], Coroutine[Any, Any, None]]


async def send(page: Page, message: str | Content) -> bool:
    """Sends the message. Returns False if a feature held it back, and raises if it is refused."""
    if not await may_send(page):
        return False
    await start_turn(page, message)
    return True


async def may_send(page: Page) -> bool:
    for check in extend.SEND_CHECKS:
        if not await check(page):
            return False
    return True


async def start_turn(
    page: Page, message: str | Content | None = None, *, invocation_id: str | None = None
) -> RunningTurn:
    await page.project.require("chat")  # A broken app is to leave no empty session behind.
    page.put_chat_first()
    session = await page.require_session()
    page.notify("sent")
    return await session.start(message, controls=page.controls, invocation_id=invocation_id)


class _Starting(asyncio.Lock):
    """A tab holds this lock from the press of a button until its turn runs."""


def starts_one_turn(command: Command[P]) -> Command[P]:
    """A second press does nothing while the first is handled, or while its turn runs."""

    async def guarded(page: Page, /, *args: P.args, **kwargs: P.kwargs) -> None:
        starting, turn = page.state(_Starting), page.session.turn if page.session else None
        if not (starting.locked() or (turn and not turn.ended)):
            async with starting:
                await command(page, *args, **kwargs)

    return guarded
