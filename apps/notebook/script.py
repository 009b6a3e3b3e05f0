"""The notebook with no page: `python -m apps.notebook.script --help`."""

import argparse
import asyncio
from pathlib import Path

from webui import LlmAgent, Runner
from webui.demo import DEMO_MODEL, demo_url
from webui.runtime.agents import RunConfig
from webui.runtime.artifacts import InMemoryArtifactService
from webui.runtime.memory import InMemoryMemoryService
from webui.runtime.models import LiteLlm
from webui.runtime.sessions import BaseSessionService, InMemorySessionService, SqliteSessionService
from webui.runtime.types import Content

from .agent import app

USER, SESSION = "user", "notes"


async def take_notes(sessions: BaseSessionService) -> None:
    # Services belong to the Runner, so the App is the same in memory and on disk.
    runner = Runner(
        app=app,
        session_service=sessions,
        artifact_service=InMemoryArtifactService(),
        memory_service=InMemoryMemoryService(),
    )
    await runner.run_debug("Note: buy milk.", user_id=USER, session_id=SESSION)

    async for event in runner.run_async(
        user_id=USER,
        session_id=SESSION,
        new_message=Content.from_text("Note: sell the house."),
        state_delta={"mood": "rash"},
        run_config=RunConfig(max_llm_calls=5),
    ):
        rash_turn = event.invocation_id
    await print_state("Before the rewind", sessions)

    await runner.rewind_async(
        user_id=USER, session_id=SESSION, rewind_before_invocation_id=rash_turn
    )
    await print_state("After the rewind", sessions)
    await runner.close()


async def print_state(when: str, sessions: BaseSessionService) -> None:
    if session := await sessions.get_session(app_name=app.name, user_id=USER, session_id=SESSION):
        print(f"{when}: notes {session.state.get('notes')}, mood {session.state.get('mood')}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Takes two notes, and rewinds the second.")
    parser.add_argument("--model", help="such as deepseek/deepseek-flash; scripted if left out")
    parser.add_argument("--database", help="a SQLite file that keeps the notes between runs")
    options = parser.parse_args()

    assert isinstance(app.root_agent, LlmAgent)
    if options.model:
        app.root_agent.model = LiteLlm(options.model)
    else:
        app.root_agent.model = LiteLlm(DEMO_MODEL, api_base=demo_url(Path(__file__).parent))
    database = options.database
    asyncio.run(
        take_notes(SqliteSessionService(database) if database else InMemorySessionService())
    )


if __name__ == "__main__":
    main()
