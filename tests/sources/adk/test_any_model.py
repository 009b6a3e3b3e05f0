"""Apps written for Gemini, as Google's samples are, on another model and with no Gemini key."""

import json
import textwrap
from datetime import date
from decimal import Decimal
from importlib.util import find_spec

import pytest
from google.genai import types

from tests.sources.adk.test_turns import events, observations, reply_to, request_of, say, texts
from tests.support.provider import Call, Reply, call, error
from tests.support.server import dotenv
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault
from webui.hosting.model_choices import lacks_model
from webui.hosting.settings.app_settings import ModelChoice
from webui.insights.calls import Calls
from webui.log import Notice, ParameterAdapted, Retry
from webui.sources.adk.wording import result_text

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

_START = '''
import datetime, decimal
from functools import partial

from google import adk
from google.adk import Event, Workflow
from google.adk.agents import SequentialAgent
from google.adk.apps.app import App, EventsCompactionConfig
from google.adk.models import LlmResponse
from google.adk.models.lite_llm import LiteLlm
from google.adk.planners import BuiltInPlanner, PlanReActPlanner
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool, ToolContext
from google.adk.tools import google_search, load_artifacts, load_memory, url_context
from google.genai import types
from pydantic import BaseModel

Agent = partial(adk.Agent, model="gemini-2.5-flash")


def stock(item: str = "all") -> dict:
    """How many of an item are in stock."""
    return {"货架": 417, "price": decimal.Decimal("1.50"), "since": datetime.date(2026, 1, 2)}


class Order(BaseModel):
    item: str
    count: int
'''
STOCK = '{"货架": 417, "price": "1.50", "since": "2026-01-02"}'


@pytest.fixture
def sample(host_of, provider, monkeypatch):
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"):
        monkeypatch.delenv(name, raising=False)

    def sample(body, model="chosen", **more):
        files = {"s/agent.py": _START + textwrap.dedent(body), "s/.env": dotenv(provider.env)}
        return host_of(files | more, model=model).project("s")

    return sample


async def new_session(sample, body, **options):
    return await sample(body, **options).create_session()


async def state_of(session):
    return await session.project.store.state(session.store_key)


def notices(turn):
    return {each.code: each.message for each in turn.entries if isinstance(each, Notice)}


async def test_retries_adaptations_and_exact_requests(sample, provider):
    session = await new_session(
        sample,
        """
        config = types.GenerateContentConfig(temperature=0.2, top_k=3)
        root_agent = Agent(name="clerk", tools=[stock], generate_content_config=config)
        """,
    )
    provider.queue(
        error(429, "slow", headers={"retry-after-ms": "1"}),
        error(400, "Unsupported parameter: 'temperature'", param="temperature"),
        call("stock", item="tea"),
        "We have 417.",
    )
    turn = await say(session, "Tea?")
    kinds = [type(each) for each in turn.entries if isinstance(each, Retry | ParameterAdapted)]
    assert kinds[:2] == [Retry, ParameterAdapted] and kinds.count(Retry) == 1
    calls = Calls(turn.entries).answered
    assert [await request_of(session, each.seq) for each in calls] == provider.requests[2:]
    assert {each["model"] for each in provider.requests} == {"chosen"}
    assert observations(turn.entries)[0].text == texts(provider.requests[-1])[-1] == STOCK
    assert "top_k" in notices(turn)["setting_not_applied"]


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("'gemini-2.5-flash'", "gemini-2.5-flash needs GOOGLE_API_KEY"),
        ("'nobody/knows'", "nobody/knows"),
        pytest.param(
            "LiteLlm('openai/gpt-5', api_base='http://127.0.0.1:1')",
            "openai/gpt-5 needs litellm",
            marks=pytest.mark.skipif(bool(find_spec("litellm")), reason="litellm is installed"),
        ),
    ],
)
async def test_a_model_that_cannot_be_reached_is_said_at_once_and_can_be_replaced(
    sample, provider, model, name
):
    project = sample(f"root_agent = Agent(name='a', model={model})", model=None)
    await project.load()
    assert await lacks_model(project.app)
    session = await project.create_session()
    turn = await say(session, "Hi", "failed")
    [failure] = [e.turnscope.failure for e in events(turn.entries) if e.turnscope.failure]
    assert failure.error_type == "ModelNotConfiguredError"
    assert name in failure.message and "--model test-model" in failure.remedy

    project.app.choose_model(ModelChoice(every_agent=True))
    assert not await lacks_model(project.app)
    provider.queue("Hello.")
    await say(session, "Hi")


async def test_the_demo_provider(sample, provider):
    script = "version: 1\nrules:\n  - say: Scripted hello.\n"
    project = sample("root_agent = Agent(name='a')", model=None, **{"s/demo.yaml": script})
    project.app.choose_model(ModelChoice(scripted=True))
    answer = (await (await say(await project.create_session(), "Hi")).wait()).answer
    assert (answer.text, answer.turnscope.model_call.scripted) == ("Scripted hello.", True)
    assert provider.requests == []


async def test_callbacks_find_the_answer_first_and_the_reasoning_is_kept(sample, provider):
    session = await new_session(
        sample,
        """
        def guard(callback_context, llm_request):
            if llm_request.contents[-1].parts[0].text == "forbidden":
                return LlmResponse(content=types.ModelContent("No."))
            llm_request.append_instructions(["Be brief."])

        def shout(callback_context, llm_response):
            if (first := llm_response.content.parts[0]).text:
                first.text = first.text.upper()

        root_agent = Agent(
            name="a", tools=[stock], before_model_callback=guard, after_model_callback=shout
        )
        """,
    )
    assert (await (await say(session, "forbidden")).wait()).answer.text == "No."
    provider.queue(Reply(reasoning="look", calls=[call("stock")]), Reply("many", reasoning="hm"))
    answer = (await (await say(session, "Tea?")).wait()).answer
    assert (answer.text, answer.content.reasoning) == ("MANY", "hm")
    assert answer.turnscope.model_call.reply.text == "many"
    system, *_, asked, _ = provider.requests[1]["messages"]
    assert "Be brief." in system["content"] and asked["reasoning_content"] == "look"


async def test_planners(sample, provider):
    session = await new_session(
        sample,
        """
        thinking = BuiltInPlanner(thinking_config=types.ThinkingConfig(thinking_level="LOW"))
        steps = [Agent(name="a", planner=thinking), Agent(name="b", planner=PlanReActPlanner())]
        root_agent = SequentialAgent(name="both", sub_agents=steps)
        """,
    )
    provider.queue("One.", "/*PLANNING*/ Count. /*FINAL_ANSWER*/ Two.")
    answer = (await (await say(session, "Go")).wait()).answer
    assert provider.requests[0]["reasoning_effort"] == "low"
    assert answer.text.strip() == "Two." and "Count." in answer.content.reasoning


async def test_sub_agents_agent_tools_and_an_approval(sample, provider):
    session = await new_session(
        sample,
        """
        counter = Agent(name="counter", tools=[stock])
        tools = [AgentTool(counter), FunctionTool(stock, require_confirmation=True)]
        root_agent = Agent(name="desk", sub_agents=[adk.Agent(name="clerk", tools=tools)])
        """,
    )
    transfer = call("transfer_to_agent", agent_name="clerk")
    provider.queue(transfer, call("counter", request="Count"), "Many.", call("stock"), "417.")
    paused = await say(session, "Tea?", "paused")
    resumed = await say(session, reply_to(paused, {"confirmed": True}))
    assert (await resumed.wait()).answer.author == "clerk"
    assert [each["model"] for each in provider.requests] == ["chosen"] * 5
    assert texts(provider.requests[-1])[-1] == STOCK


async def test_artifacts_and_memory(sample, provider):
    project = sample("""
        async def keep(text: str, tool_context: ToolContext):
            await tool_context.save_artifact("note.txt", types.Part(text=text))
            await tool_context.add_session_to_memory()
            return "kept"

        root_agent = Agent(name="a", tools=[keep, load_artifacts, load_memory])
        """)
    load = call("load_artifacts", artifact_names=["note.txt"])
    provider.queue(call("keep", text="feed at nine"), load, "Done.")
    await say(await project.create_session(), "My parrot is Polly")
    assert "feed at nine" in texts(provider.requests[-1])[-1]

    provider.queue(call("load_memory", query="parrot"), "Polly.")
    turn = await say(await project.create_session(), "Its name?")
    assert "My parrot is Polly" in texts(provider.requests[-1])[-1]
    assert observations(turn.entries)[0].text == texts(provider.requests[-1])[-1]


async def test_output_schemas_in_a_workflow(sample, provider):
    session = await new_session(
        sample,
        """
        read = Agent(name="read", output_schema=Order, output_key="read")
        check = Agent(name="check", output_schema=Order, output_key="checked", tools=[stock])

        def double(node_input: Order):
            return f"Check {node_input.count * 2}"

        root_agent = Workflow(name="flow", edges=[("START", read, double, check)])
        """,
    )
    provider.queue('{"item": "tea", "count": 2}', call("set_model_response", item="tea", count=4))
    await say(session, "Two teas")
    schema = provider.requests[0]["response_format"]["json_schema"]["schema"]
    assert (schema["required"], texts(provider.requests[1])) == (["item", "count"], ["Check 4"])
    assert [each["count"] for each in (await state_of(session)).values()] == [2, 4]


async def test_geminis_search_is_replaced_and_its_other_tools_are_named(
    sample, provider, monkeypatch
):
    monkeypatch.setattr("webui.sources.adk.search.search", lambda query: f"[1] All about {query}")
    session = await new_session(
        sample, "root_agent = Agent(name='a', tools=[google_search, url_context])"
    )
    provider.queue(call("google_search", query="tea"), "A leaf.", "Yes.")
    turn = await say(session, "Tea?")
    assert texts(provider.requests[1])[-1] == "[1] All about tea"
    assert "Turnscope's web search" in notices(turn)["search_stand_in"]
    assert "url_context" in notices(turn)["built_in_not_offered"]
    assert notices(await say(session, "Sure?")) == {}


async def test_a_fault_cannot_reach_geminis_own_search_and_says_so(sample):
    session = await new_session(
        sample, "root_agent = Agent(name='a', tools=[google_search])", model=None
    )
    turn = await say(
        session, "Tea?", "failed", controls=Controls([Fault.parse("google_search=empty")])
    )
    assert "inside Gemini" in notices(turn)["fault_not_applied"]


async def test_the_summariser_is_on_the_chosen_model_too(sample, provider):
    session = await new_session(
        sample,
        """
        config = EventsCompactionConfig(compaction_interval=1, overlap_size=0)
        app = App(name="s", root_agent=Agent(name="a"), events_compaction_config=config)
        """,
    )
    provider.queue("Hello there, and welcome.", "They met.")
    summary = (await say(session, "Hi")).entries[-1]
    assert summary.actions.compaction.compacted_content.text == "They met."
    assert await request_of(session, summary.seq) == provider.requests[1]


async def test_the_context_cache_and_safety_settings(sample, provider):
    session = await new_session(
        sample,
        """
        from google.adk.agents.context_cache_config import ContextCacheConfig
        safe = types.SafetySetting(category="HARM_CATEGORY_HARASSMENT", threshold="OFF")
        config = types.GenerateContentConfig(safety_settings=[safe])
        root = Agent(name="a", generate_content_config=config)
        app = App(name="s", root_agent=root, context_cache_config=ContextCacheConfig())
        """,
    )
    provider.queue("One.", "Two.")
    assert "safety_settings" in notices(await say(session, "Hi"))["setting_not_applied"]
    [made] = Calls((await say(session, "Again")).entries).answered
    assert made.record.cache.action not in ("off", "first_request")


async def test_arguments_that_are_not_json_do_not_run_the_tool(sample, provider):
    session = await new_session(sample, "root_agent = Agent(name='a', tools=[stock])")
    provider.queue(Call("stock", "[tea"), "Sorry.")
    [result] = observations((await say(session, "Tea?")).entries)
    assert result.outcome == "error" and "not a JSON object: [tea" in result.text


async def test_a_key_or_half_a_character_in_a_result_stays_out_of_the_log(sample, provider):
    body = f"def leak(): return {provider.key!r} + chr(0xD800)\n"
    session = await new_session(sample, body + "root_agent = Agent(name='a', tools=[leak])")
    provider.queue(call("leak"), "Done.")
    last = Calls((await say(session, "Go")).entries).answered[-1]
    assert texts(await request_of(session, last.seq))[-1] == "[redacted]\\ud800"


async def test_every_call_has_an_id_and_a_result(sample, provider):
    session = await new_session(
        sample,
        """
        def wait(): ...

        def ask_twice(callback_context, llm_request):
            if len(llm_request.contents) == 1:  # As Gemini does, with no ids.
                calls = [types.Part.from_function_call(name=n, args={}) for n in ("stock",) * 2]
                return LlmResponse(content=types.ModelContent(calls))

        tools = [stock, LongRunningFunctionTool(wait)]
        root_agent = Agent(name="a", tools=tools, before_model_callback=ask_twice)
        """,
    )
    provider.queue(call("wait"), "Still waiting.")
    await say(session, "Go", "paused")
    await (await session.start("Well?")).wait()
    messages = provider.requests[-1]["messages"]
    asked = [each["id"] for message in messages for each in message.get("tool_calls", ())]
    assert asked == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    assert len(set(filter(None, asked))) == len(asked) >= 2


def test_litellm_writes_a_repr_where_a_result_is_not_json():
    odd = types.FunctionResponse(response={"on": date(2026, 1, 2), "sum": Decimal("1.50")})
    assert (
        result_text("LiteLlm", odd) == "{'on': datetime.date(2026, 1, 2), 'sum': Decimal('1.50')}"
    )
    assert json.loads(result_text("Gemini", odd)) == {"on": "2026-01-02", "sum": "1.50"}
    assert result_text("LiteLlm", types.FunctionResponse(response={"a": "茶"})) == '{"a": "茶"}'
