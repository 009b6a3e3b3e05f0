import pytest
from pydantic import BaseModel

from tests.support.chat import Chat, FunctionLlm, response, said, texts
from tests.support.provider import call
from webui.runtime.agents import LlmAgent
from webui.runtime.errors import ModelError
from webui.runtime.events import Event, Notice
from webui.runtime.models import LlmResponse
from webui.runtime.tools import load_memory
from webui.runtime.types import FunctionCall, GenerateContentConfig, Part


class Fare(BaseModel):
    euros: int
    note: str | None = None


def system_text(body):
    return body["messages"][0]["content"]


def look():
    return "found"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{k} { k } {{k}} {user:u} {城市}", "1 1 1 two 北京"),
        ("<{none}{missing?}{artifact.gone?}>", "<>"),
        ('{"j":1} {a.b} ${k} \\{k} {}', '{"j":1} {a.b} ${k} \\{k} {}'),
        ("{braces}", "{k}"),
    ],
)
async def test_templates(provider, template, expected):
    state = {"k": 1, "user:u": "two", "none": None, "城市": "北京", "braces": "{k}"}
    provider.queue("ok")
    await Chat(LlmAgent(name="a", description="Helps.", instruction=template), state=state).say(
        "hi"
    )
    assert system_text(provider.requests[0]) == f'{expected}\n\nYou are the agent "a". Helps.'


async def test_a_missing_key_fails_the_turn_by_name(provider):
    chat = Chat(LlmAgent(name="a", instruction="{{city}}"))
    with pytest.raises(KeyError, match=r"city is not set.*literal.*as a function"):
        await chat.say("hi")
    assert await chat.outcomes() == ["failed"]


async def test_a_callable_instruction_is_not_a_template(provider):
    provider.queue("ok")
    agent = LlmAgent(name="a", instruction=lambda context: f"{context.state['k']} {{k}}")
    await Chat(agent, state={"k": 1}).say("hi")
    assert system_text(provider.requests[0]).startswith("1 {k}")


async def test_with_a_static_instruction_the_other_goes_before_the_latest_message(provider):
    provider.queue("a1", "a2")
    agent = LlmAgent(name="a", static_instruction="Fixed {k}", instruction="Now {k}")
    chat = Chat(agent, state={"k": 1})
    await chat.say("u1")
    await chat.say("u2")
    assert system_text(provider.requests[1]).startswith("Fixed {k}")
    sent = "|".join(text for _, text in said(provider.requests[1])).replace("\n\n", "|")
    assert sent == "u1|a1|Now 1|u2"
    calls = [e.turnscope.model_call for e in await chat.entries(Event) if e.author == "a"]
    assert [each.instruction for each in calls] == ["Fixed {k}\n\nNow {k}", None]


async def test_only_agents_with_tools_are_told_of_the_markers(provider):
    provider.respond = lambda body: "ok"
    for options in ({"tools": [look]}, {}, {"tools": [look], "explain_markers": False}):
        await Chat(LlmAgent(name="a", **options)).say("hi")
    assert ["[TOOL_ERROR]" in system_text(each) for each in provider.requests] == [
        True,
        False,
        False,
    ]


async def test_include_contents_none_sends_only_this_turn(provider):
    provider.queue("a1", call("look"), "a2")
    config = GenerateContentConfig(temperature=0.2)
    chat = Chat(
        LlmAgent(name="a", tools=[look], include_contents="none", generate_content_config=config)
    )
    await chat.say("u1")
    await chat.say("u2")
    assert said(provider.requests[2]) == [("user", "u2"), ("assistant", None), ("tool", "found")]
    assert provider.requests[2]["temperature"] == 0.2


async def test_output_key_holds_the_answer_or_its_checked_form(provider):
    provider.queue("plain", '```json\n{"euros": "14"}\n```')
    text, checked = (
        Chat(LlmAgent(name="a", output_key="out", output_schema=schema)) for schema in (None, Fare)
    )
    await text.say("hi")
    await checked.say("hi")
    assert [await text.state(), await checked.state()] == [{"out": "plain"}, {"out": {"euros": 14}}]


async def test_a_reply_that_does_not_fit_the_schema_fails_and_is_kept(provider):
    provider.queue("about fourteen")
    chat = Chat(LlmAgent(name="a", output_key="out", output_schema=Fare))
    with pytest.raises(ValueError, match="does not fit output_schema"):
        await chat.say("hi")
    assert "about fourteen" in texts(await chat.entries(Event))
    assert await chat.state() == {}


async def test_without_output_key_a_misfit_gets_through_but_is_noted(provider):
    provider.queue("about fourteen")
    chat = Chat(LlmAgent(name="a", output_schema=Fare))
    assert texts(await chat.say("hi")) == ["about fourteen"]
    assert [note.code for note in await chat.entries(Notice)] == ["output_schema_mismatch"]


@pytest.mark.parametrize(
    ("schema", "arguments", "stored"),
    [
        (Fare, {"euros": 14}, {"euros": 14}),
        (list[Fare], {"result": [{"euros": 1}]}, [{"euros": 1}]),
    ],
)
async def test_schema_with_tools_answers_through_a_tool(provider, schema, arguments, stored):
    provider.queue(call("set_model_response"), call("set_model_response", **arguments))
    chat = Chat(LlmAgent(name="a", tools=[look], output_schema=schema, output_key="out"))
    await chat.say("hi")
    assert await chat.state() == {"out": stored}
    assert [each.outcome for each in await chat.observations()] == ["error", None]


async def test_tools_reach_artifacts_and_memory(provider):
    async def save(tool_context):
        await tool_context.add_session_to_memory()
        return await tool_context.save_artifact("notes.txt", Part(text="Pier 3"))

    agent = LlmAgent(name="a", instruction="{artifact.notes.txt?}", tools=[save, load_memory])
    provider.queue(call("save"), call("load_memory", query="渡轮"), "done")
    chat = Chat(agent)
    events = await chat.say("末班渡轮几点？")
    assert events[1].actions.artifact_delta == {"notes.txt": 0}
    assert system_text(provider.requests[1]).startswith("Pier 3")
    assert "末班渡轮几点？" in (await chat.observations())[1].text


@pytest.mark.parametrize(
    "reply", [response(" "), LlmResponse(), LlmResponse(error_code="429", error_message="slow")]
)
async def test_a_custom_model_cannot_give_an_empty_answer(reply):
    chat = Chat(LlmAgent(name="a", model=FunctionLlm(reply=lambda request: reply)))
    with pytest.raises(ModelError):
        await chat.say("hi")
    assert await chat.outcomes() == ["failed"]


async def test_a_custom_model_reads_the_marker_and_may_reuse_call_ids():
    seen = []

    def empty():
        return ""

    def reply(request):
        last = request.contents[-1].parts[0].function_response
        seen.append(last and last.response)
        return "done" if last else [FunctionCall(id="call_0", name="empty")]

    chat = Chat(LlmAgent(name="a", model=FunctionLlm(reply=reply), tools=[empty]))
    events = await chat.say("u1") + await chat.say("u2")
    assert seen[1] == {"result": "[TOOL_EMPTY] empty found nothing."}
    assert events[1].get_function_responses()[0].response == {"result": ""}
    assert len({each.call_id for each in await chat.observations()}) == 2


async def test_the_roots_global_instruction_comes_first_for_every_agent(provider):
    child = LlmAgent(name="child", instruction="Greet.")
    root = LlmAgent(name="root", global_instruction="Speak {language}.", sub_agents=[child])
    provider.queue(call("transfer_to_agent", agent_name="child"), "Salut.")
    await Chat(root, state={"language": "French"}).say("Hi")
    first, second = (body["messages"][0]["content"] for body in provider.requests)
    assert first.startswith("Speak French.\n\n")
    assert second.startswith("Speak French.\n\nGreet.")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"tools": {"length": len}}, r"list\(tools.values\(\)\)"),
        ({"tools": [LlmAgent(name="helper")]}, r"AgentTool\(helper\)"),
        ({"tools": ["search"]}, "'search' is no tool"),
        ({"output_schema": {"type": "object"}}, "pydantic model"),
    ],
)
def test_a_common_mistake_is_refused_with_its_remedy(options, remedy):
    with pytest.raises(ValueError, match=remedy):
        LlmAgent(name="a", **options)
