import asyncio

from tests.support.hosts import BARE_AGENT, until
from webui.hosting.jobs import MOST_AT_ONCE, Job, Task

FILES = {"shop/agent.py": BARE_AGENT}


class Division(Task):
    by: int
    result: float | None = None


class Divisions(Job[Division]):
    kind = "divisions"


def divisions(*numbers):
    return Divisions(user_id="user", tasks=[Division(by=each) for each in numbers])


async def test_a_crash_is_kept_and_the_rest_go_on_and_all_outlives_the_process(host_of):
    async def divide(task):
        task.result = 6 / task.by

    jobs, job = host_of(FILES).only_project().jobs, divisions(2, 0, 3)
    await jobs.start(job, divide)
    await jobs.wait(job)

    [stored] = await host_of(FILES).only_project().jobs.history(Divisions, "user")
    assert [(task.state, task.result) for task in stored.tasks] == [
        ("done", 3),
        ("crashed", None),
        ("done", 2),
    ]
    assert "6 / task.by" in stored.tasks[1].failure.traceback


async def test_jobs_share_one_bound_and_stop_leaves_nothing_running(host_of):
    jobs, begun = host_of(FILES).only_project().jobs, []

    async def hang(task):
        begun.append(task)
        await asyncio.Event().wait()

    both = [divisions(*range(5)), divisions(*range(5))]
    for job in both:
        await jobs.start(job, hang, at_once=3)
    await until(lambda: len(begun) >= MOST_AT_ONCE)
    assert [job.running for job in await jobs.history(Divisions, "user", 5)] == [True, True]
    assert len(begun) == MOST_AT_ONCE

    await jobs.stop_all(60)
    stored = await jobs.history(Divisions, "user", 5)
    assert {task.state for job in (*both, *stored) for task in job.tasks} == {"stopped"}
