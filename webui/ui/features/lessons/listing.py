"""The sidebar's list of the apps that hold a lesson."""

import asyncio

from webui.server.lessons import list_lessons
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import language
from webui.ui.render.templates import render

from .moves import open_lesson

_FIRST_FEW = 4
"""So that the sessions above keep most of the sidebar."""


class LessonList:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._whole = False
        self._html = kit.html("").classes("lesson-list")
        page.on("lessons.open", lambda data: open_lesson(page, data["app"]))
        page.on("lessons.toggle", lambda _: self._toggle())
        page.watch(self._refresh, "apps", "reloaded")

    async def _toggle(self) -> None:
        self._whole = not self._whole
        await self._refresh()

    async def _refresh(self) -> None:
        await self._page.client.connected()  # The page's first paint need not wait for this.
        projects = list(self._page.host.projects.values())
        rows = await asyncio.to_thread(list_lessons, projects, language())
        self._html.set_visibility(bool(rows))
        self._html.set_content(
            render(
                "lessons/list.html",
                rows=rows if self._whole else rows[:_FIRST_FEW],
                folds=len(rows) > _FIRST_FEW,
                whole=self._whole,
            )
        )
