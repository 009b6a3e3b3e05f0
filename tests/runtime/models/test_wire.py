from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from tests.support.model_calls import ask
from webui import InMemoryRunner, LlmAgent
from webui.runtime.models import BaseLlm, LlmRequest, LlmResponse
from webui.runtime.models.rebuilt import rebuilt_body
from webui.runtime.models.wire import request_body
from webui.runtime.types import (
    Blob,
    Content,
    FunctionCall,
    FunctionDeclaration,
    FunctionResponse,
    GenerateContentConfig,
    Part,
    Tool,
)


def attached(data, mime_type):
    blob = Blob(data=data, mime_type=mime_type, display_name="file")
    return Content(role="user", parts=[Part(text="Look"), Part(inline_data=blob)])


def test_a_conversation():
    result = FunctionResponse(id="a", response={"temp": "二十"})
    request = LlmRequest(
        model="m",
        contents=[
            Content.from_text("Summary", role="model"),
            Content.from_text("Weather?"),
            Content(role="model", parts=[Part(text="Hm.", thought=True)]),
            Content(role="model", parts=[Part(function_call=FunctionCall(id="a", name="f"))]),
            Content(role="user", parts=[Part(text="And?"), Part(function_response=result)]),
        ],
        config=GenerateContentConfig(
            system_instruction="Be brief.",
            tools=[Tool(function_declarations=[FunctionDeclaration(name="f")])],
            temperature=0,
            stop_sequences=[],
        ),
    )
    before = request.model_dump()
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    function = {"name": "f", "description": "", "parameters": {"type": "object", "properties": {}}}
    assert request_body(request) == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "assistant", "content": "Summary"},
            {"role": "user", "content": "Weather?"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": result.as_text()},
            {"role": "user", "content": "And?"},
        ],
        "tools": [{"type": "function", "function": function}],
        "temperature": 0,
    }
    assert request.model_dump() == before


def test_an_output_schema():
    class City(BaseModel):
        name: str

    body = request_body(LlmRequest(config=GenerateContentConfig(response_schema=City)))
    assert body["response_format"]["json_schema"]["schema"] == City.model_json_schema()


def test_attachments():
    contents = [attached(b"png", "image/png"), attached("\ufeff甲\r\n乙".encode(), "text/csv")]
    image, text = request_body(LlmRequest(contents=contents))["messages"]
    assert image["content"] == [
        {"type": "text", "text": "Look"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
    ]
    assert text["content"] == "Look\n[Attached: file]\n甲\n乙"


async def test_an_unreadable_attachment_is_named_to_the_model_and_the_user(provider):
    [note] = (await ask(provider, attached("Café 3 €".encode("cp1252"), "text/plain"))).notes
    assert note.code == "attachment_not_sent" and "UTF-8" in note.message
    assert note.message in provider.requests[0]["messages"][0]["content"]


async def test_a_lone_surrogate_is_sent_as_its_escape(provider):
    await ask(provider, "a\ud800")
    assert provider.requests[0]["messages"][0]["content"] == "a\\ud800"


PIECES = [
    Content.from_text("Weather?"),
    Content.from_text("Sun.", role="model"),
    Content(role="model", parts=[Part(text="Hm.", thought=True)]),
    Content(
        role="model",
        parts=[
            Part(text="Hm.", thought=True, part_metadata={"turnscope": {"reasoningField": "r"}}),
            Part(text="Rain."),
        ],
    ),
    Content(
        role="user",
        parts=[Part(function_response=FunctionResponse(id=each)) for each in "ab"],
    ),
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(st.sampled_from(PIECES), max_size=6), st.booleans())))
def test_a_rebuilt_body_does_not_depend_on_the_requests_before_it(calls):
    tool = Tool(function_declarations=[FunctionDeclaration(name="weather")])
    for contents, with_tools in calls:
        config = GenerateContentConfig(system_instruction="Be brief.", tools=[tool] * with_tools)
        request = LlmRequest(contents=contents, config=config, cache_key="session/agent")
        assert rebuilt_body(request) == request_body(request)


async def test_a_model_that_edits_the_question_does_not_edit_the_session():
    class Terse(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            question = llm_request.contents[-1].parts[0]
            question.text += " /no_think"
            yield LlmResponse(content=Content.from_text(question.text, role="model"))

    seen = []
    root = LlmAgent(
        name="terse",
        model=Terse(model="m"),
        after_agent_callback=lambda callback_context: seen.append(
            callback_context.session.events[0].text
        ),
    )
    events = await InMemoryRunner(agent=root).run_debug("Hi", quiet=True)
    assert (events[-1].text, seen) == ("Hi /no_think", ["Hi"])
