"""How a tab starts turns."""

from webui.hosting.running_turn import RunningTurn
from webui.log.content import Content
from webui.ui import extend

from .page import Page


async def send(page: Page, message: str | Content) -> bool:
    """False when a feature held the message back. A refusal raises."""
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
