"""`timed_turns.py DATABASE SESSION...` prints the seconds of a turn in each session."""

import asyncio
import json
import sys
import time

from agent import root_agent
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types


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


async def timed_turn(runner, session_id):
    message = types.Content(role="user", parts=[types.Part(text="What is the weather in Oslo?")])
    began = time.perf_counter()
    turn = runner.run_async(user_id="user", session_id=session_id, new_message=message)
    call, result, answer = [event async for event in turn]
    seconds = time.perf_counter() - began
    assert call.get_function_calls()
    assert result.get_function_responses()[0].response["celsius"] == 21
    assert answer.content.parts[0].text == "Clear and 21 degrees."
    return seconds


async def main(database, *session_ids):
    root_agent.model = Instant(model="instant")
    sessions = SqliteSessionService(database)
    runner = Runner(app_name="weather", agent=root_agent, session_service=sessions)
    print(json.dumps([await timed_turn(runner, each) for each in session_ids]))
    await runner.close()


asyncio.run(main(*sys.argv[1:]))
