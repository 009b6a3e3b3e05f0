"""The open lesson's steps, and the buttons and keys that move through them."""

from collections.abc import Awaitable, Callable

from markupsafe import Markup

from webui.base.errors import TurnscopeError
from webui.demo import has_script
from webui.experiments.controls import Decision
from webui.server.lessons.source import definition
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.templates import render

from .moves import OpenStep, open_lesson
from .source import show_source


class LessonPane:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._is_moving = False
        self._html = kit.testid(kit.html("").classes("side-pane lesson"), "lesson")
        self._html.set_visibility(False)
        page.on("lessons.go", self._go)
        page.on("lessons.forward", self._forward)
        page.on("lessons.back", self._back)
        page.on("lessons.play", lambda _: self._move(OpenStep.play))
        page.on("lessons.compare", lambda _: self._move(OpenStep.compare))
        page.on("lessons.restart", self._restart)
        page.on("lessons.source", self._source)
        page.on("lessons.reread", self._reread)
        page.on("lessons.use_script", self._use_script)
        page.on("lessons.close", self._close)
        page.watch(self._refresh, "lesson", "app", "session", "sessions", "running", "mode")

    async def _refresh(self) -> None:
        try:
            opened = await OpenStep.of(self._page)
            content = await self._render(opened) if opened else None
        except TurnscopeError as error:
            content = render("lessons/problem.html", error=error)
        self._html.set_visibility(content is not None)
        kit.set_page_class("in-lesson", content is not None)
        self._html.set_content(content or "")

    async def _render(self, opened: OpenStep) -> Markup:
        page, take, name = self._page, opened.take, opened.step.settings.source
        is_busy = self._is_moving or page.running
        ticks = await take.ticks()
        return render(
            "lessons/pane.html",
            lesson=take.lesson,
            ticks=[False] * len(ticks) if page.replaying else ticks,
            current=opened.index,
            unsent=(await take.remaining(opened.step)).prompts,
            move=await opened.next_move(),
            excerpt=name and definition(page.host.project(take.app).folder.path, name),
            scripted=page.project.scripted,
            has_script=has_script(page.project.folder.path),
            busy=is_busy,
        )

    async def _go(self, data: dict[str, str]) -> None:
        if opened := await OpenStep.of(self._page, data["step"]):
            await opened.show()

    async def _back(self, _: object) -> None:
        if (opened := await OpenStep.of(self._page)) and opened.index:
            await OpenStep(self._page, opened.take, opened.index - 1).show()

    async def _forward(self, _: object) -> None:
        """While a turn runs, this only lets go a call that Step through holds."""

        async def make_next_move(opened: OpenStep) -> None:
            if move := await opened.next_move():
                await opened.make(move)

        if held := self._page.controls.held(self._page.session_id):
            held[0].decide(Decision())
        elif not self._page.running:
            await self._move(make_next_move)

    async def _move(self, make: Callable[[OpenStep], Awaitable[None]]) -> None:
        """Ignores a press that comes while the last one is being carried out."""
        if self._is_moving:
            return
        self._is_moving = True
        self._page.notify("lesson")
        try:
            if opened := await OpenStep.of(self._page):
                await make(opened)
        finally:
            self._is_moving = False
            self._page.notify("lesson")

    async def _restart(self, _: object) -> None:
        if opened := await OpenStep.of(self._page):
            await OpenStep(self._page, opened.take.start_again(), 0).show()

    async def _reread(self, _: object) -> None:
        if self._page.query["lesson"] == self._page.app and "step" in self._page.query:
            self._page.notify("lesson")
        else:
            await open_lesson(self._page, self._page.query["lesson"])

    async def _use_script(self, _: object) -> None:
        if opened := await OpenStep.of(self._page):
            opened.use_script()

    def _source(self, _: object) -> None:
        show_source(self._page.host.project(self._page.query["lesson"]).folder.path)

    def _close(self, _: object) -> None:
        self._page.set_query("lesson", None)
        self._page.set_query("step", None)
        self._page.notify("lesson")
