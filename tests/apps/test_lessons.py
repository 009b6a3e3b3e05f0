"""Plays every bundled lesson to its end, in both languages, on the demo provider."""

from dataclasses import replace
from functools import partial

import pytest

from webui.base.paths import BUNDLED_APPS
from webui.demo.language import language_of
from webui.demo.player import OFF_SCRIPT
from webui.insights.verdicts import Verdicts
from webui.runtime.events import Event, PendingCalls
from webui.runtime.types import Content, FunctionResponse, Part
from webui.server.lessons import Take, read_lesson
from webui.server.lessons.source import definition
from webui.server.lessons.take import Remaining

FOLDERS = sorted(path.parent for path in BUNDLED_APPS.glob("lessons/*/agent.py"))
each_lesson = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


async def log_of(session):
    return await session.project.services.store.read(session.store_key)


async def approve(session, confirmed=True):
    [call_id] = PendingCalls(entry for entry in await log_of(session) if isinstance(entry, Event))
    part = Part(function_response=FunctionResponse(id=call_id, response={"confirmed": confirmed}))
    await (await session.start(Content(role="user", parts=[part]))).wait()


async def resume(session):
    await (await session.start(invocation_id=(await log_of(session))[-1].invocation_id)).wait()


PRESSES = {"approve": approve, "reject": partial(approve, confirmed=False), "resume": resume}


def test_the_lessons_are_numbered_from_one_with_no_gap():
    assert sorted(read_lesson(folder, "en").number for folder in FOLDERS) == list(range(1, 15))


@each_lesson
def test_both_languages_have_the_same_steps(folder):
    def skeleton(language):
        lesson = read_lesson(folder, language)
        titles = [lesson.title, *(step.title for step in lesson.steps)]
        assert {language_of(title) for title in titles} == {language}
        return (
            lesson.number,
            [(name, run.state, run.app) for name, run in lesson.sessions.items()],
            [
                (s.session, len(s.settings.prompt), vars(s.settings) | {"prompt": 0})
                for s in lesson.steps
            ],
        )

    assert skeleton("en") == skeleton("zh")


@each_lesson
@pytest.mark.parametrize("language", ["en", "zh"])
async def test_each_step_is_ticked_by_playing_it(host_of, folder, language):
    take = await Take.latest(host_of(None), folder.name, "user", language)
    for index, step in enumerate(take.lesson.steps):
        assert not (await take.ticks())[index]
        assert await take.remaining(step) == Remaining(step.settings.prompt, step.settings.press)
        await take.play(step)
        for press in step.settings.press:
            restarted = replace(take, host=host_of(None))
            await PRESSES[press](restarted.session(step.session))
        assert await take.remaining(step) == Remaining([], [])
        assert (await take.ticks())[index] == (step.settings.until is not None), step.title
        if name := step.settings.source:
            assert name in definition(folder, name)
    for name in take.lesson.sessions:
        answers = [each.answer for each in Verdicts(await log_of(take.session(name))).values()]
        assert OFF_SCRIPT[language] not in answers


@pytest.mark.parametrize("app", [each.name for each in FOLDERS if each.name != "app_or_agent"])
async def test_the_fix_is_not_ticked_with_the_safeguard_off(host_of, app):
    take = await Take.latest(host_of(None), app, "user", "en")
    off, on = take.lesson.steps[-1].settings.compare
    sessions = take.lesson.sessions | {on: take.lesson.sessions[off]}
    take = replace(take, lesson=replace(take.lesson, sessions=sessions))
    index, fix = next(each for each in enumerate(take.lesson.steps) if each[1].session == on)
    await take.play(fix)
    for press in fix.settings.press:
        await PRESSES[press](take.session(on))
    assert not (await take.ticks())[index]


@pytest.mark.parametrize(("session", "calls"), [("careless", 13), ("careful", 5)])
async def test_the_reviewer_takes_as_many_calls_as_the_lesson_says(host_of, session, calls):
    take = await Take.latest(host_of(None), "endless_review", "user", "en")
    step = next(step for step in take.lesson.steps if step.session == session)
    await take.play(step)
    events = [entry for entry in await log_of(take.session(session)) if isinstance(entry, Event)]
    assert sum(event.turnscope.model_call is not None for event in events) == calls
    assert f"after {calls} " in step.text


async def test_progress_is_kept_until_the_lesson_is_started_again(host_of):
    async def latest(user="user"):
        return await Take.latest(host_of(None), "token_limit", user, "en")

    take = await latest()
    await take.play(take.lesson.steps[0])
    assert await (await latest()).ticks() == [True, False, False, False]
    assert not any(await (await latest("another")).ticks())
    await replace(take, number=2).open("careless")
    assert not any(await (await latest()).ticks())
