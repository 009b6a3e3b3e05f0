"""What Next does in a lesson: it plays what remains of the open step, and then goes on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from webui.base.yaml_files import FileFormatError
from webui.demo import has_script
from webui.hosting.model_choices import lacks_model
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.insights.calls import Calls
from webui.log.pending import REQUEST_CONFIRMATION
from webui.patches.environment import shell_variables
from webui.server.lessons import Press, Step, Take, list_lessons
from webui.sources.watch.variables import upstreams
from webui.ui.core import commands
from webui.ui.core.page import Page
from webui.ui.features.compare import open_comparison
from webui.ui.render.i18n import language

Move = Literal["script", "play", "compare", "next", "following"] | Press


class _Compared:
    """Whether this tab has shown the open step's comparison."""

    is_shown = False


@dataclass(frozen=True, slots=True)
class OpenStep:
    """The step that a tab has open. The address holds the lesson's name and the step's number."""

    page: Page
    take: Take
    index: int

    @classmethod
    async def of(cls, page: Page, number: str | None = None) -> "OpenStep | None":
        """Returns None if the tab has no lesson open, or has moved on to another app."""
        if "lesson" not in page.query:
            return None
        take = await Take.latest(page.host, page.query["lesson"], page.user, language())
        numbers = [str(index + 1) for index in range(len(take.lesson.steps))]
        number = number or page.query.get("step")
        index = numbers.index(number) if number in numbers else 0
        return cls(page, take, index) if page.project in take.projects else None

    @property
    def step(self) -> Step:
        return self.take.lesson.steps[self.index]

    async def show(self) -> None:
        page, session = self.page, await self.take.open(self.step.session)
        if page.session is not session or page.replaying:
            await page.open(session.project.name, session.id)
        page.set_query("lesson", self.take.app)
        page.set_query("step", str(self.index + 1))
        page.state(_Compared).is_shown = False
        await self._point(session)
        page.notify("lesson")

    async def next_move(self) -> Move | None:
        """Returns None at the end of the last lesson."""
        remaining = await self.take.remaining(self.step)
        presses = [each for each in remaining.presses if self._button(each)]
        if remaining.prompts or presses:
            if await _needs_script(self.take.session(self.step.session).project):
                return "script"
            return "play" if remaining.prompts else presses[0]
        if self.step.settings.compare and not self.page.state(_Compared).is_shown:
            return "compare"
        if self.index + 1 < len(self.take.lesson.steps):
            return "next"
        return "following" if self._following() else None

    async def make(self, move: Move) -> None:
        match move:
            case "script":
                self.use_script()
            case "play":
                await self.play()
            case "compare":
                await self.compare()
            case "next":
                await OpenStep(self.page, self.take, self.index + 1).show()
            case "following":
                await open_lesson(self.page, self._following() or self.take.app)
            case _:
                await self.page.handle(self._button(move))

    async def play(self) -> None:
        """Sends the prompts that remain, or else all of them again."""
        await self.show()
        if await commands.may_send(self.page):
            unsent = (await self.take.remaining(self.step)).prompts
            await self.take.play(self.step, self.page.controls, unsent)
        if self.page.session is (session := self.take.session(self.step.session)):
            await self._point(session)

    async def compare(self) -> None:
        await self.show()
        left, right = [await self.take.open(name) for name in self.step.settings.compare or ()]
        await open_comparison(self.page, left.id, right.id)
        self.page.state(_Compared).is_shown = True

    def use_script(self) -> None:
        if driver := self.take.session(self.step.session).project.driver:
            driver.use_script()

    def _button(self, press: Press) -> dict[str, str]:
        """The data of the chat's own button. It is empty if the chat does not offer that one."""
        page, view = self.page, self.page.view
        if page.session is not self.take.session(self.step.session) or page.replaying:
            return {}
        if press == "resume":
            last = view.turns.runs[-1].outcome if view.turns else None
            was_cut_short = last in ("failed", "stopped", "interrupted")
            return {"do": "resume"} if was_cut_short and page.project.can("resume") else {}
        for call_id, pending in view.pending.items():
            if pending.call.name == REQUEST_CONFIRMATION:
                confirmed = "true" if press == "approve" else "false"
                return {"do": "approve", "call": call_id, "confirmed": confirmed}
        return {}

    def _following(self) -> str | None:
        apps = [each.app for each in list_lessons(self.page.host.projects.values(), language())]
        return dict(pairwise(apps)).get(self.take.app)

    async def _point(self, session: HostedSession) -> None:
        """Shows the step's panel. Inspect needs a selection, so it gets the latest model call."""
        page, panel = self.page, self.step.settings.panel
        if (panel or page.panel) == "inspect":
            page.select(max(Calls(await session.read()).by_seq, default=None))
        if panel:
            page.show_panel(panel)
        page.bring_forward("chat")


async def open_lesson(page: Page, app: str) -> None:
    """Opens the lesson at the last step that was done."""
    try:
        take = await Take.latest(page.host, app, page.user, language())
    except FileFormatError:
        page.set_query("lesson", app)
        page.notify("lesson")  # The pane shows the mistake until the teacher has mended it.
        return
    done = [index for index, ticked in enumerate(await take.ticks()) if ticked]
    await OpenStep(page, take, max(done, default=0)).show()


async def _needs_script(project: Project) -> bool:
    """A copy of a lesson may have no model to run on. Its script is then offered first."""
    if project.scripted or not has_script(project.folder.path):
        return False
    if project.app:
        return await lacks_model(project.app)
    return not upstreams(project.folder.path, shell_variables())
