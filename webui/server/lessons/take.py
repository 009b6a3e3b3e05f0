"""One pass through a lesson. All that it knows is in its sessions, so it survives a restart."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from webui.base.errors import AlreadyExistsError
from webui.demo.language import Language
from webui.experiments.controls import Controls
from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project
from webui.hosting.session import HostedSession
from webui.lab.faults import check_faults
from webui.log import Entry
from webui.log.turns import Turns
from webui.server.host import Host

from .checks import facts_by_run
from .lesson import Lesson, Press, Step, read_lesson


@dataclass(frozen=True, slots=True)
class Remaining:
    """What is still to be done in a step."""

    prompts: list[str]
    presses: list[Press]


@dataclass(frozen=True, slots=True)
class Take:
    host: Host
    app: str
    user_id: str
    lesson: Lesson
    number: int
    """Starting again is the next take, with sessions of its own."""

    @classmethod
    async def latest(cls, host: Host, app: str, user_id: str, language: Language) -> Self:
        take = cls(host, app, user_id, read_lesson(host.project(app).folder.path, language), 1)
        infos = [info for each in take.projects for info in await each.list_sessions(user_id)]
        found = (re.match(rf"{re.escape(app)}-(\d+)-", info.id) for info in infos)
        return replace(take, number=max((int(match[1]) for match in found if match), default=1))

    @property
    def projects(self) -> set[Project]:
        """The lesson's own project, and those that its sessions run in."""
        return {self.host.project(self.app), *map(self._project_of, self.lesson.sessions)}

    def session(self, name: str) -> HostedSession:
        """Returns a handle. The session may not exist yet."""
        return self._project_of(name).session(self.user_id, f"{self.app}-{self.number}-{name}")

    def name_of(self, session: HostedSession | None) -> str | None:
        """The lesson's name for the session, or None if it is not one of this take's."""
        return next((name for name in self.lesson.sessions if self.session(name) is session), None)

    async def open(self, name: str) -> HostedSession:
        session, run = self.session(name), self.lesson.sessions[name]
        with suppress(AlreadyExistsError):
            await session.project.create_session(self.user_id, session.id, run.state or None)
            if run.title:
                await session.rename(run.title)
        return session

    def start_again(self) -> Self:
        """Returns the next take. It begins with no armed fault and with Step through off."""
        for project in self.projects:
            controls = project.controls(self.user_id)
            controls.arm(())
            controls.step_through(False)
        return replace(self, number=self.number + 1)

    async def play(
        self, step: Step, controls: Controls | None = None, prompts: Sequence[str] = ()
    ) -> None:
        """Sends these prompts, or else all the step's, until one is not answered."""
        session, faults = await self.open(step.session), step.settings.fault
        await check_faults(session.project, faults)
        for prompt in prompts or step.settings.prompt:
            turn = await session.start(prompt, TurnSetup(faults=faults), controls=controls)
            if (await turn.wait()).outcome != "answered":
                break
            faults = turn.request.experiment.faults

    async def remaining(self, step: Step) -> Remaining:
        """Each run of the session stands for one prompt or press, of the first step that has it."""
        runs = [run for run in Turns(await self._log(step.session)).runs if not run.rewound]
        resumptions = sum(run.started.resumed for run in runs)
        sent = Counter(run.opener.text.strip() for run in runs if run.opener)
        for earlier in self.lesson.steps:
            if earlier is step:
                break
            if earlier.session == step.session:
                sent -= Counter(prompt.strip() for prompt in earlier.settings.prompt)
                resumptions -= len(earlier.settings.press)
        unsent = []
        for prompt in step.settings.prompt:
            sent[prompt.strip()] -= 1
            if sent[prompt.strip()] < 0:
                unsent.append(prompt)
        return Remaining(unsent, step.settings.press[max(resumptions, 0) :])

    async def ticks(self) -> list[bool]:
        """For each step, whether what it waits for has happened."""
        runs = {
            name: await asyncio.to_thread(facts_by_run, await self._log(name))
            for name in self.lesson.sessions
        }
        return [
            step.settings.until is not None and step.settings.until.is_met(runs[step.session])
            for step in self.lesson.steps
        ]

    def _project_of(self, name: str) -> Project:
        own, other = self.host.project(self.app), self.lesson.sessions[name].app
        return self.host.project_or_example(other, own.data_dir / "examples") if other else own

    async def _log(self, name: str) -> Sequence[Entry]:
        session = self.session(name)
        return await session.read() if await session.project.store.info(session.store_key) else []
