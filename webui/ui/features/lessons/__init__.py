"""Lessons: their list in the sidebar, and the open one's steps beside the chat."""

from contextlib import suppress

from webui.base.errors import TurnscopeError
from webui.server.lessons import has_lesson
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from .listing import LessonList
from .moves import OpenStep, open_lesson
from .pane import LessonPane


@extend.before_build
async def serve_examples(page: Page) -> None:
    """The address may name an example that is served only once its lesson has been read."""
    if page.query.get("app") not in page.host.projects:
        with suppress(TurnscopeError):  # The pane shows it.
            await OpenStep.of(page)


@extend.slot("sidebar", order=10)
def lesson_list(page: Page) -> None:
    LessonList(page)


@extend.slot("side", order=10)
def lesson_pane(page: Page) -> None:
    LessonPane(page)


@extend.slot("welcome", order=10)
def lesson_offer(page: Page) -> None:
    def refresh() -> None:
        is_open = page.query.get("lesson") == page.app
        button.set_visibility(has_lesson(page.project.folder.path) and not is_open)

    button = kit.button(
        t("lessons.open"), lambda: open_lesson(page, page.app), "primary", "lesson-open"
    )
    page.watch(refresh, "app", "lesson")
