"""What an ADK program gets of Gemini's features, and what it is told of those that we lack."""

import pytest

from tests.support.chat import Chat
from tests.support.provider import call, error
from webui.base.lacking import explain_lack
from webui.hosting.errors import AppLoadError
from webui.insights.verdicts import last_verdict
from webui.runtime import types
from webui.runtime.agents import LlmAgent
from webui.runtime.errors import ProviderUnavailableError
from webui.runtime.events import Event, Notice
from webui.runtime.examples import BaseExampleProvider, Example
from webui.runtime.models import Gemini
from webui.runtime.planners import BuiltInPlanner
from webui.runtime.tools import ExampleTool, google_search, preload_memory, web_search


def system_text(request):
    return request["messages"][0]["content"]


async def test_examples_are_shown_to_the_model_and_are_no_tool(provider):
    class Echoes(BaseExampleProvider):
        def get_examples(self, query):
            return [Example(input=types.UserContent(query), output=[types.ModelContent("{x}")])]

    roll = {"role": "model", "parts": [{"function_call": {"name": "roll", "args": {"sides": 6}}}]}
    fixed = [{"input": {"role": "user", "parts": [{"text": "Roll"}]}, "output": [roll]}]
    provider.queue("Done.")
    await Chat(LlmAgent(name="a", tools=[ExampleTool(fixed), ExampleTool(Echoes())])).say("Hi")
    [request] = provider.requests
    assert 'User: Roll\n(You call roll with {"sides": 6})' in system_text(request)
    assert "User: Hi\nYou: {x}" in system_text(request)
    assert "tools" not in request


async def test_preloaded_memory_reaches_the_model_and_counts_as_a_source(provider):
    def clock():
        return "It is morning."

    async def remember(callback_context):
        await callback_context.add_session_to_memory()

    chat = Chat(LlmAgent(name="a", tools=[preload_memory, clock], after_agent_callback=remember))
    provider.queue("Noted.", call("clock"), "It is 4817.")
    await chat.say("My locker number is 4817.")
    chat.address["session_id"] = "later"
    await chat.say("Which locker is mine?")
    assert "earlier conversations" not in system_text(provider.requests[0])
    assert "My locker number is 4817." in system_text(provider.requests[1])
    verdict = last_verdict((await chat.session()).log)
    assert (len(verdict.found), verdict.missing) == (1, [])


async def test_what_stands_in_for_gemini_is_said_once_a_session(provider, monkeypatch):
    monkeypatch.setattr(web_search, "_results", lambda query: [("Tides", "a.test", query)])
    safety = types.SafetySetting(
        category=types.HarmCategory.HARM_CATEGORY_DANGEROUS_CONTENT,
        threshold=types.HarmBlockThreshold.OFF,
    )
    config = types.GenerateContentConfig(safety_settings=[safety], top_k=40)
    chat = Chat(LlmAgent(name="a", tools=[google_search], generate_content_config=config))
    provider.queue(call("google_search", query="noon"), "At noon.", "Bye.")
    await chat.say("High tide?")
    await chat.say("Thanks")
    search, settings = await chat.entries(Notice)
    assert search.code == "search_stand_in"
    assert settings.message.endswith(": safety_settings, top_k.")
    assert [each.text for each in await chat.observations()] == ["[1] Tides (a.test)\nnoon"]
    assert not provider.requests[0].keys() & {"safety_settings", "top_k"}


async def test_the_built_in_planner_sets_the_reasoning_effort(provider):
    planner = BuiltInPlanner(thinking_config=types.ThinkingConfig(thinking_level="low"))
    provider.queue("Done.")
    await Chat(LlmAgent(name="a", planner=planner)).say("Hi")
    assert provider.requests[0]["reasoning_effort"] == "low"


async def test_the_gemini_class_limits_its_attempts(provider):
    retries = types.HttpRetryOptions(attempts=1, exp_base=7)
    chat = Chat(LlmAgent(name="a", model=Gemini(model=provider.model, retry_options=retries)))
    provider.queue(error(503, "Overloaded"))
    with pytest.raises(ProviderUnavailableError):
        await chat.say("Hi")
    [notice] = await chat.entries(Notice)
    assert len(provider.requests) == 1 and notice.message.endswith("retry_options.exp_base.")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("from webui.runtime.code_executors import X", "code_executors: it does not offer code"),
        ("from webui.runtime.planners import PlanReActPlanner", "planners other than"),
        ("from webui.runtime.tools import url_context", "Gemini's built-in tools"),
        ("from webui.runtime.tools.bigquery.x import Y", "Google Cloud"),
        ("from webui.runtime.types import Schema", "types.Schema: it does not offer"),
        ("from webui import types; types.SpeechConfig", "live audio"),
        ("from webui import types; types.Part.from_txt", "Part.from_txt: it is misspelt, or only"),
        ("from webui import Agent; Agent(name='a', code_executor=1)", "no option 'code_executor'"),
    ],
)
async def test_an_app_that_needs_more_of_adk_is_told_what_and_where_to_go(host_of, line, words):
    app = host_of({"shop/agent.py": f"\n{line}"}).project("shop")
    with pytest.raises(AppLoadError) as raised:
        await app.load()
    failure = raised.value.failure
    assert words in failure.message and failure.line == 2
    assert "run the app unchanged" in " ".join([failure.message, *failure.remedies])


async def test_so_is_one_whose_tool_or_callback_does(provider):
    def sign_in(tool_context):
        tool_context.request_credential(None)

    def check(callback_context, llm_response):
        return llm_response.logprobs_result if llm_response.content.text else None

    chat = Chat(LlmAgent(name="a", tools=[sign_in], after_model_callback=check))
    provider.queue(call("sign_in"), "Sorry.")
    with pytest.raises(AttributeError):
        await chat.say("Go")
    [observation] = await chat.observations()
    assert "OAuth flow" in observation.text and "in sign_in" in observation.traceback
    failure = (await chat.entries(Event))[-1].turnscope.failure
    assert "no LlmResponse.logprobs_result" in failure.message and "unchanged" in failure.remedy


@pytest.mark.parametrize(
    "line", ["import absent", "None.text", "from json import x", "types.Content.text.fget(part)"]
)
def test_other_errors_and_our_own_are_not_blamed_on_adk(line):
    with pytest.raises((ImportError, AttributeError)) as raised:
        exec(line, {"types": types, "part": types.Part()})
    assert explain_lack(raised.value) is None
