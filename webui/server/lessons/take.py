"""One pass through a lesson. All that it knows is in its sessions, so it survives a restart."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from webui.base.errors import AlreadyExistsError
from webui.demo.language import Language
from webui.experiments.controls import Controls
from webui.experiments.setup import TurnSetup
from webui.hosting.session import HostedSession
from webui.lab.faults import check_faults
from webui.server.host import Host

from .checks import facts_by_run
from .lesson import Lesson, Step, read_lesson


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
        lesson = read_lesson(host.project(app).folder.path, language)
        apps = {run.app or app for run in lesson.sessions.values()} & host.projects.keys()
        infos = [info for name in apps for info in await host.project(name).list_sessions(user_id)]
        found = (re.match(rf"{re.escape(app)}-(\d+)-", info.id) for info in infos)
        number = max((int(match[1]) for match in found if match), default=1)
        return cls(host, app, user_id, lesson, number)

    def session(self, name: str) -> HostedSession:
        """A handle: the session may not exist yet."""
        project = self.host.project(self.lesson.sessions[name].app or self.app)
        return project.session(self.user_id, f"{self.app}-{self.number}-{name}")

    async def open(self, name: str) -> HostedSession:
        session, run = self.session(name), self.lesson.sessions[name]
        with suppress(AlreadyExistsError):
            await session.project.create_session(self.user_id, session.id, run.state or None)
            if run.title:
                await session.rename(run.title)
        return session

    async def play(self, step: Step, controls: Controls | None = None) -> None:
        """Sends the step's prompts in turn, under its faults, until one is not answered."""
        session, faults = await self.open(step.session), step.settings.fault
        await check_faults(session.project, faults)
        for prompt in step.settings.prompt:
            turn = await session.start(prompt, TurnSetup(faults=faults), controls=controls)
            if (await turn.wait()).outcome != "answered":
                break
            faults = turn.request.experiment.faults

    async def ticks(self) -> list[bool]:
        """For each step, whether what it waits for has happened."""
        runs = {}
        for name in self.lesson.sessions:
            session = self.session(name)
            exists = await session.project.store.info(session.store_key)
            log = await session.read() if exists else []
            runs[name] = await asyncio.to_thread(facts_by_run, log)  # It works out verdicts.
        return [
            step.settings.until is not None and step.settings.until.is_met(runs[step.session])
            for step in self.lesson.steps
        ]
