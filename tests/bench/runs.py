"""What a table of cases costs beyond the Runner. Alone: `python -m tests.bench.runs [RUNS]`."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .report import HEAD, growth, seconds

_RUNS, _TRIALS, _WARM_UP = 300, 3, 20
_MESSAGE = "What is the weather in Oslo?"
_AGENT = '''
from webui import LlmAgent
from webui.runtime import types
from webui.runtime.models import BaseLlm, LlmResponse

class Instant(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        if llm_request.contents[-1].parts[0].function_response:
            part = types.Part(text="Clear and 21 degrees.")
        else:
            part = types.Part.from_function_call(name="get_weather", args={"city": "Oslo"})
        usage = types.GenerateContentResponseUsageMetadata(
            prompt_token_count=100, candidates_token_count=10, total_token_count=110
        )
        yield LlmResponse(content=types.Content(role="model", parts=[part]), usage_metadata=usage)

def get_weather(city: str) -> dict:
    """Today's weather in a city."""
    return {"city": city, "sky": "clear", "celsius": 21}

root_agent = LlmAgent(name="weather", model=Instant(model="instant"), tools=[get_weather])
'''


def measure(bench=None, runs=_RUNS):
    trials = [[_in_process(kind, runs) for kind in _KINDS] for _ in range(_TRIALS)]
    table, bare = zip(*trials, strict=True)
    work = f"A table of {runs:,} runs"
    return [growth(work, table, bare, show=seconds, of="the Runner's", most=2)]


def _in_process(kind, runs):
    command = [sys.executable, "-m", __spec__.name, str(runs), kind]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


async def _table(folder, timed):
    from webui.lab.evals.batch import Batch
    from webui.lab.evals.cases import Case
    from webui.server.host import Host

    async def run(count):
        batch = Batch(user_id="user", cases=[Case.asking(_MESSAGE)], repeat=count)
        await batch.start(project)
        await project.jobs.wait(batch)
        assert {(each.status, each.measures.judgement) for each in batch.tasks} == {
            ("passed", "matched")
        }

    (folder / "agent.py").write_text(_AGENT, encoding="utf-8")
    async with Host(folder) as host:
        project = host.only_project()
        return await timed(run)


async def _bare(sessions, timed):
    from webui import Runner
    from webui.runtime.types import Content

    async def run(count):
        for _ in range(count):
            session = await sessions.create_session(app_name="weather", user_id="user")
            message = Content.from_text(_MESSAGE)
            turn = runner.run_async(user_id="user", session_id=session.id, new_message=message)
            assert [event async for event in turn][-1].text == "Clear and 21 degrees."

    exec(_AGENT, app := {})
    runner = Runner(app_name="weather", agent=app["root_agent"], session_service=sessions)
    return await timed(run)


async def _on_sqlite(folder, timed):
    from webui.runtime.sessions import SqliteSessionService

    return await _bare(SqliteSessionService(str(folder / "sessions.db")), timed)


_KINDS = {"table": _table, "sqlite": _on_sqlite}


def _time_one(kind, runs):
    async def timed(run):
        await run(_WARM_UP)
        began = time.perf_counter()
        await run(runs)
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(_KINDS[kind](Path(folder), timed))))


if __name__ == "__main__":
    if sys.argv[2:]:
        _time_one(sys.argv[2], int(sys.argv[1]))
    else:
        print(HEAD, *measure(runs=int(sys.argv[1]) if sys.argv[1:] else _RUNS), sep="\n")
