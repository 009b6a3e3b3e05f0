"""The demo provider, over HTTP, as the `openai` SDK and our own model class see it."""

import json

import openai
import pytest

from webui.demo import DEMO_MODEL, demo_url
from webui.demo.player import OFF_SCRIPT
from webui.runtime.errors import NoAnswerError, RateLimitError
from webui.runtime.models import LlmRequest, OpenAILlm
from webui.runtime.models.call_context import CallContext, use_call
from webui.runtime.types import Content, GenerateContentConfig

FERRY = r"""
rules:
  - asked: ferry to (?P<place>\w+)|渡轮
    then:
      - call: {search: {query: {en: "ferry {place}", zh: 渡轮}, limit: 3}}
      - result: (?P<time>\d+:\d+)
        say: {en: "It leaves at {time}.", zh: "{time} 开船。"}
      - outcome: empty
        call: {search: {query: timetable}}
"""
SEARCH = [{"type": "function", "function": {"name": "search"}}]


@pytest.fixture
def script(tmp_path):
    return lambda text: (tmp_path / "demo.yaml").write_text(text, encoding="utf-8")


@pytest.fixture
def client(tmp_path):
    with openai.OpenAI(base_url=demo_url(tmp_path), api_key="none", max_retries=0) as client:
        yield client


@pytest.fixture
def ask(client):
    def ask(*messages, **options):
        messages = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
        return client.chat.completions.create(model=DEMO_MODEL, messages=messages, **options)

    return ask


@pytest.fixture
def generate(tmp_path):
    async def generate(config=None, **options):
        notes = []

        async def report(note):
            notes.append(note)

        llm = OpenAILlm(model=DEMO_MODEL, base_url=demo_url(tmp_path), api_key="none", **options)
        request = LlmRequest(
            contents=[Content.from_text("hello")],
            config=GenerateContentConfig(**config or {}),
        )
        with use_call(CallContext(report=report)):
            return [each async for each in llm.generate_content_async(request, stream=True)], notes

    return generate


def searched(result, query="anything"):
    function = {"name": "search", "arguments": json.dumps({"query": query})}
    call = {"id": "1", "type": "function", "function": function}
    return (
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    )


def text(completion):
    return completion.choices[0].message.content


def arguments(completion):
    [call] = completion.choices[0].message.tool_calls
    return json.loads(call.function.arguments)


def test_calls_a_tool_with_words_from_the_question(script, ask):
    script(FERRY)
    assert arguments(ask("Ferry to Bergen?", tools=SEARCH)) == {"query": "ferry Bergen", "limit": 3}


@pytest.mark.parametrize(
    ("question", "result", "answer"),
    [
        ("Ferry to Bergen?", "Last sailing 21:40", "It leaves at 21:40."),
        ("渡轮几点开？", "Last sailing 9:05", "9:05 开船。"),
        ("Ferry to Bergen?", "Cancelled {today}", "The tool returned: Cancelled {today}"),
        ("Ferry to Bergen?", "[TOOL_ERROR] down", "I could not do that: the tool failed"),
    ],
)
def test_answers_from_what_the_tool_returned(script, ask, question, result, answer):
    script(FERRY)
    assert text(ask(question, *searched(result), tools=SEARCH)).startswith(answer)


def test_each_scripted_call_is_made_once_a_turn(script, ask):
    script(FERRY)
    once = ("Ferry to Bergen?", *searched("[TOOL_EMPTY] nothing"))
    assert arguments(ask(*once, tools=SEARCH)) == {"query": "timetable"}
    assert "could not" in text(ask(*once, *searched("[TOOL_EMPTY] nothing"), tools=SEARCH))
    assert arguments(ask(*once, "Ferry to Oslo?", tools=SEARCH))["query"] == "ferry Oslo"


def test_a_react_observation_is_a_result_and_not_a_question(script, ask):
    script(FERRY)
    action = {"role": "assistant", "content": "Action: search[渡轮]"}
    assert text(ask("渡轮几点开？", action, "Observation: 21:40")) == "21:40 开船。"


@pytest.mark.parametrize(
    ("question", "language"), [("Who are you?", "en"), ("你是谁？", "zh"), ("Ferry to Oslo?", "en")]
)
def test_off_script_or_without_its_tool_it_says_that_it_is_a_demo(script, ask, question, language):
    script(FERRY)
    assert text(ask(question)) == OFF_SCRIPT[language]


def test_cached_tokens_are_the_prefix_really_shared(ask, tmp_path):
    def usage(instruction, key="a"):
        system = {"role": "system", "content": instruction}
        reply = ask(system, "hello", prompt_cache_key=f"{tmp_path}{key}")
        return reply.usage.prompt_tokens_details.cached_tokens

    rules = "r" * 640
    assert usage(rules + "a" * 640) == 0
    assert usage(rules + "b" * 640) == 160
    assert usage("!" + rules + "a" * 640) == 0
    assert usage(rules + "a" * 640, key="another session") == 0


def test_stop_sequences_and_the_token_limit_apply(script, ask):
    script("rules: [{say: one two three four}]")
    assert text(ask("hello", stop=" three")) == "one two"
    cut = ask("hello", max_tokens=2)
    assert (text(cut), cut.choices[0].finish_reason) == ("one two ", "length")


async def test_streams_reasoning_and_text_through_the_model_class(script, generate):
    script("rules: [{think: Let me see., say: Good morning to you.}]")
    [*partials, whole], _ = await generate()
    assert len(partials) > 1
    assert (whole.content.reasoning, whole.content.text) == ("Let me see.", "Good morning to you.")


async def test_reasoning_can_eat_the_limit(script, generate):
    script("rules: [{think: Let me think about this at length., say: Hello}]")
    with pytest.raises(NoAnswerError, match=r"(?i)reasoning"):
        await generate({"max_output_tokens": 3})


@pytest.mark.parametrize("refusal", ["rate_limit", "server_error", "broken_stream"])
async def test_a_refusal_passes_on_retry_every_time_it_is_played(script, generate, refusal):
    script(f"rules: [{{refuse: {refusal}, wait: 0}}, {{say: one two three four}}]")
    for _ in range(2):
        replies, [retry] = await generate()
        assert retry.kind == "retry"
        assert replies[-1].content.text == "one two three four"


async def test_a_rate_limit_can_outlast_the_retries(script, generate):
    script("rules: [{refuse: rate_limit, times: 2, wait: 0}, {say: Hello}]")
    with pytest.raises(RateLimitError):
        await generate(max_retries=1)


async def test_the_locked_temperature_refuses_only_other_values(script, generate):
    script("rules: [{refuse: temperature}, {say: Hello}]")
    assert (await generate({"temperature": 1}))[1] == []
    replies, [adapted] = await generate({"temperature": 0})
    assert (adapted.parameter, replies[-1].content.text) == ("temperature", "Hello")


def test_an_edited_script_applies_at_once(script, ask):
    script("rules: [{say: before}]")
    assert text(ask("hello")) == "before"
    script("rules: [{say: after}]")
    assert text(ask("hello")) == "after"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("rules: [{says: hi}]", "rules > 1: unknown key 'says'"),
        ("rules: [{asked: hi}]", "a rule needs one of"),
        ("rules: [{asked: '(', say: hi}]", "asked: not a regular expression"),
        ("rules:\n  - say: a: b", "demo.yaml, line 2"),
        ("version: 2\nscenes: []", "needs a newer Turnscope"),
    ],
)
def test_a_broken_script_names_its_fault(script, ask, source, problem):
    script(source)
    with pytest.raises(openai.BadRequestError) as caught:
        ask("hello")
    assert problem in caught.value.body["message"]


def test_lists_its_model_only_at_an_address_that_it_gave_out(client):
    assert [model.id for model in client.models.list()] == [DEMO_MODEL]
    with pytest.raises(openai.NotFoundError):
        client.with_options(base_url=client.base_url.join("/guess/v1")).models.list()
