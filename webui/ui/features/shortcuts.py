"""The help sheet for the keys that `static/js/keys.js` handles."""

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

_KEYS = {
    "send": ["Enter"],
    "new_line": ["Shift+Enter"],
    "stop": ["Esc"],
    "write": ["/"],
    "new_session": ["N"],
    "step": ["J", "K"],
    "filter": ["F"],
    "problems": ["E"],
    "panel": ["1", "…", "6"],
    "fill": ["M"],
    "fold": ["T"],
    "replay": ["R"],
    "present": ["P"],
    "scrub": ["←", "→"],
    "play": ["Space"],
    "help": ["?"],
}


@extend.slot("sidebar", order=100)
def shortcuts(page: Page) -> None:
    def show(_: object) -> None:
        with kit.dialog(t("shortcuts.title")):
            kit.html(render("shell/shortcuts.html", keys=_KEYS))

    page.on("shortcuts", show)
