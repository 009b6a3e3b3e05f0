"""Large type, the chat and one panel, with no settings or paths on screen."""

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t


@extend.slot("header_end", order=80)
def presenter(page: Page) -> None:
    def toggle() -> None:
        page.presenting = not page.presenting
        page.notify("mode")

    def show_timeline(shown: bool) -> None:
        timeline.props["aria-pressed"] = str(shown).lower()
        kit.set_page_class("on-timeline", shown)
        if shown:
            page.call("turnscope.showTimeline")

    def show() -> None:
        enter.set_visibility(not page.presenting)
        controls.set_visibility(page.presenting)
        kit.set_page_class("presenting", page.presenting)
        if page.presenting != ("present" in page.query):  # So that it outlives a restart.
            page.set_query("present", "1" if page.presenting else None)

    enter = kit.button(t("presenter.enter"), toggle, testid="present")
    with kit.box("hstack for-audience") as controls:
        timeline = kit.button(
            t("timeline.title"),
            lambda: show_timeline(timeline.props["aria-pressed"] == "false"),
            testid="present-timeline",
        )
        kit.button(t("presenter.leave"), toggle, testid="leave-presenter")
    page.watch(show, "mode")
    page.watch(lambda: show_timeline(False), "panel")
    page.on("present", lambda _: toggle())
