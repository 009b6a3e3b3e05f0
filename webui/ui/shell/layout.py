"""Where everything stands on the page."""

from functools import partial

from nicegui import ui

from webui.ui import extend
from webui.ui.chat.composer import Composer
from webui.ui.chat.conversation import ChatList
from webui.ui.chat.next_prompts import next_prompts
from webui.ui.chat.notices import app_notices, reload_notice
from webui.ui.chat.replies import handle_replies
from webui.ui.chat.welcome import welcome
from webui.ui.core import kit
from webui.ui.core.actions import run_action
from webui.ui.core.frame import frame_control
from webui.ui.core.page import Page
from webui.ui.core.watchers import Foreground
from webui.ui.render.i18n import t
from webui.ui.timeline.pane import TimelinePane

from .header import header
from .sidebar import Sidebar
from .tabs import Tabs


def build_page(page: Page) -> None:
    ui.on("act", lambda event: page.handle(event.args))
    page.on("action", partial(run_action, page))
    with kit.box("workbench"):
        header(page)
        with kit.box("panes"):
            with kit.island("sidebar", "nav"):
                Sidebar(page)
            _gutter("sidebar", "vertical")
            with kit.island("side"):
                extend.fill("side", page)
            with Foreground("section").classes("middle"):
                _chat(page)
            _gutter("right", "vertical")
            with kit.box("right", "aside"):
                with kit.island("timeline"):
                    TimelinePane(page)
                _gutter("timeline", "horizontal")
                with kit.island("deck"):
                    Tabs(page)
        frame_control("switch")
    page.watch(lambda: page.bring_forward("chat"), "sent")
    page.watch(lambda: page.call("turnscope.select", page.selected), "selection")


def _chat(page: Page) -> None:
    app_notices(page)
    with kit.testid(kit.island("chat"), "chat"):
        welcome(page)
        ChatList(page).classes("conversation")
    with kit.island("strip"):
        reload_notice(page)
        extend.fill("strip", page)
        next_prompts(page)
    Composer(page)
    handle_replies(page)


def _gutter(pane: str, orientation: str) -> None:
    """Dragging it, or its arrow keys, size the pane."""
    kit.box("gutter").props.update(
        {
            "role": "separator",
            "tabindex": 0,
            "aria-orientation": orientation,
            "aria-label": t("shell.resize"),
            "data-sizes": pane,
        }
    )
