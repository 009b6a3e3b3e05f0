"""Agents whose histories break a provider's rules, from the message to the answer."""

from tests.support.provider import Reply, call, error
from webui import InMemoryRunner, LlmAgent
from webui.runtime.agents import LoopAgent
from webui.runtime.tools import FunctionTool
from webui.runtime.types import Content, FunctionResponse, Part


async def send(runner, *parts):
    at = {"user_id": "u", "session_id": "s"}
    service = runner.session_service
    if not await service.get_session(app_name=runner.app_name, **at):
        await service.create_session(app_name=runner.app_name, **at)
    message = Content(role="user", parts=list(parts))
    return [event async for event in runner.run_async(**at, new_message=message)]


def price() -> int:
    return 12


def refund() -> str:
    return "Refunded."


async def test_a_loop_of_one_agent_on_claude(provider):
    refusal = error(400, "This model does not support assistant message prefill.")
    provider.respond = lambda body: "Draft" if body["messages"][-1]["role"] == "user" else refusal
    loop = LoopAgent(name="loop", sub_agents=[LlmAgent(name="writer")], max_iterations=3)
    events = await send(InMemoryRunner(agent=loop), Part(text="Write"))
    assert [event.text for event in events if event.text] == ["Draft"] * 3
    assert len(provider.requests) == 4


async def test_parallel_calls_split_by_an_approval_on_gemini(provider):
    def gemini(body):
        firsts = (each["tool_calls"][0] for each in body["messages"] if "tool_calls" in each)
        if all("extra_content" in each for each in firsts):
            return "Done"
        return error(400, "Function call is missing a thought_signature in functionCall parts.")

    provider.queue(Reply(calls=[call("price"), call("refund")]))
    provider.respond = gemini
    tools = [price, FunctionTool(refund, require_confirmation=True)]
    runner = InMemoryRunner(agent=LlmAgent(name="shop", tools=tools))
    calls = [c for event in await send(runner, Part(text="Go")) for c in event.get_function_calls()]
    approval = FunctionResponse(id=calls[-1].id, name=calls[-1].name, response={"confirmed": True})
    assert (await send(runner, Part(function_response=approval)))[-1].text == "Done"


async def test_a_tool_with_a_chinese_name_runs(provider):
    def 查价格() -> int:
        return 12

    provider.respond = lambda body: (
        "12"
        if body["messages"][-1]["role"] == "tool"
        else call(body["tools"][0]["function"]["name"])
    )
    events = await send(InMemoryRunner(agent=LlmAgent(name="a", tools=[查价格])), Part(text="Go"))
    [observation] = events[1].turnscope.observations
    assert (observation.tool, observation.outcome) == ("查价格", "ok")
    assert provider.requests[0]["tools"][0]["function"]["name"].isascii()
