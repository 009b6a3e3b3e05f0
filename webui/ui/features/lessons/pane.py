"""The open lesson. The address holds its name and step, and the sessions hold its progress."""

from dataclasses import replace
from itertools import pairwise

from markupsafe import Markup

from webui.base.errors import TurnscopeError
from webui.base.yaml_files import FileFormatError
from webui.demo import DEMO_MODEL, has_script
from webui.hosting.session import HostedSession
from webui.insights.calls import Calls
from webui.server.lessons import Step, Take, list_lessons
from webui.server.lessons.source import definition
from webui.ui.core import commands, kit
from webui.ui.core.page import Page
from webui.ui.features.compare import open_comparison
from webui.ui.render.i18n import language
from webui.ui.render.templates import render

from .source import show_source


async def open_lesson(page: Page, app: str) -> None:
    """Opens it at the last step that was done."""
    try:
        take = await Take.latest(page.host, app, page.user, language())
    except FileFormatError:
        page.set_query("lesson", app)
        page.notify("lesson")  # The pane shows it for as long as the teacher needs to mend it.
        return
    done = [index for index, ticked in enumerate(await take.ticks()) if ticked]
    await _go(page, take, max(done, default=0))


async def _go(page: Page, take: Take, index: int) -> None:
    step = take.lesson.steps[index]
    session = await take.open(step.session)
    if (page.app, page.session_id) != (session.project.name, session.id) or page.replaying:
        await page.open(session.project.name, session.id)
    page.set_query("lesson", take.app)
    page.set_query("step", str(index + 1))
    await _point(page, session, step)
    page.notify("lesson")


async def _point(page: Page, session: HostedSession, step: Step) -> None:
    """Shows the step's panel. Inspect needs a selection, so it gets the latest model call."""
    if (step.settings.panel or page.panel) == "inspect":
        calls = Calls(await session.read())
        page.select(max(calls.by_seq, default=None))
    if step.settings.panel:
        page.show_panel(step.settings.panel)
    page.bring_forward("chat")


class LessonPane:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._playing = False
        self._html = kit.testid(kit.html("").classes("side-pane lesson"), "lesson")
        self._html.set_visibility(False)
        page.on("lessons.go", self._go)
        page.on("lessons.play", self._play)
        page.on("lessons.compare", self._compare)
        page.on("lessons.restart", self._restart)
        page.on("lessons.source", self._source)
        page.on("lessons.reread", self._reread)
        page.on("lessons.use_script", self._use_script)
        page.on("lessons.close", self._close)
        page.watch(self._refresh, "lesson", "app", "session", "sessions", "running")

    async def _refresh(self) -> None:
        try:
            content = await self._render() if "lesson" in self._page.query else None
        except TurnscopeError as error:
            content = render("lessons/problem.html", error=error)
        self._html.set_visibility(content is not None)
        kit.set_page_class("in-lesson", content is not None)
        self._html.set_content(content or "")

    async def _render(self) -> Markup | None:
        page, take = self._page, await self._take()
        if page.app not in {take.app, *(run.app for run in take.lesson.sessions.values())}:
            return None
        name = self._step(take).settings.source
        is_last = self._step(take) is take.lesson.steps[-1]
        return render(
            "lessons/pane.html",
            lesson=take.lesson,
            ticks=await take.ticks(),
            current=self._index(take),
            excerpt=name and definition(page.host.project(take.app).folder.path, name),
            following=self._following(take) if is_last else None,
            scripted=page.project.scripted,
            has_script=has_script(page.project.folder.path),
            busy=self._playing or page.running,
        )

    def _following(self, take: Take) -> str | None:
        apps = [each.app for each in list_lessons(self._page.host.projects.values(), language())]
        return dict(pairwise(apps)).get(take.app)

    async def _take(self) -> Take:
        page = self._page
        return await Take.latest(page.host, page.query["lesson"], page.user, language())

    def _index(self, take: Take, number: str | None = None) -> int:
        numbers = [str(index + 1) for index in range(len(take.lesson.steps))]
        number = number or self._page.query.get("step")
        return numbers.index(number) if number in numbers else 0

    def _step(self, take: Take) -> Step:
        return take.lesson.steps[self._index(take)]

    async def _go(self, data: dict[str, str]) -> None:
        take = await self._take()
        await _go(self._page, take, self._index(take, data["step"]))

    async def _play(self, _: object) -> None:
        if self._playing:
            return
        self._playing = True
        try:
            take = await self._take()
            step = self._step(take)
            await _go(self._page, take, self._index(take))
            if await commands.may_send(self._page):
                await take.play(step, self._page.controls)
            if self._page.session is (session := take.session(step.session)):
                await _point(self._page, session, step)
        finally:
            self._playing = False
            self._page.notify("lesson")

    async def _compare(self, _: object) -> None:
        take = await self._take()
        left, right = [await take.open(name) for name in self._step(take).settings.compare or ()]
        await open_comparison(self._page, left.id, right.id)

    async def _restart(self, _: object) -> None:
        take = await self._take()
        await _go(self._page, replace(take, number=take.number + 1), 0)

    async def _reread(self, _: object) -> None:
        if self._page.query["lesson"] == self._page.app and "step" in self._page.query:
            self._page.notify("lesson")
        else:
            await open_lesson(self._page, self._page.query["lesson"])

    def _use_script(self, _: object) -> None:
        app = self._page.project.require_app()
        app.choose_model(app.settings.choice_of(DEMO_MODEL))

    def _source(self, _: object) -> None:
        show_source(self._page.host.project(self._page.query["lesson"]).folder.path)

    def _close(self, _: object) -> None:
        self._page.set_query("lesson", None)
        self._page.set_query("step", None)
        self._page.notify("lesson")
