import pytest

from tests.support.chat import Chat, said, texts
from tests.support.provider import Reply, call, error
from webui.insights.calls import Calls
from webui.runtime.agents import LlmAgent, ParallelAgent, SequentialAgent
from webui.runtime.apps import EventsCompactionConfig, LlmEventSummarizer
from webui.runtime.apps.ranges import estimate_tokens
from webui.runtime.errors import ContextFullError
from webui.runtime.events import CompactionFailed, Event, EventActions, EventCompaction, Notice
from webui.runtime.models import OpenAILlm
from webui.runtime.tools import LongRunningFunctionTool
from webui.runtime.types import Blob, Content, Part

FULL = error(400, "This model's maximum context length is 2048 tokens.")


def compacting(root, interval=1, overlap=0, **more):
    config = EventsCompactionConfig(compaction_interval=interval, overlap_size=overlap, **more)
    return Chat(root, events_compaction_config=config)


async def summaries(chat):
    return [event for event in await chat.entries(Event) if event.actions.compaction]


async def test_the_default_summariser_uses_the_roots_model_and_is_not_yielded(provider):
    chat = compacting(LlmAgent(name="a", model="own-model"))
    provider.queue("It is 21 degrees.", "Summary: 21 degrees.")
    assert texts(await chat.say("How warm?")) == ["It is 21 degrees."]
    assert provider.requests[1]["model"] == "own-model"
    assert "[user] said: How warm?\n[a] said: It is 21 degrees." in said(provider.requests[1])[0][1]
    [summary] = await summaries(chat)
    assert (summary.author, summary.content) == ("user", None)
    assert summary.turnscope.summary.event_count == 2
    stored = chat.runner.session_service.get_request(
        app_name="app", **chat.address, seq=summary.seq
    )
    assert await stored == provider.requests[1]


@pytest.mark.parametrize("bad", [" ", error(401, "bad key"), Reply("Half a su", finish="length")])
async def test_a_failed_summary_hides_nothing_and_is_tried_again(provider, bad):
    chat = compacting(LlmAgent(name="a"))
    provider.queue("a1", bad, "a2", "summary")
    await chat.say("u1")
    assert len(await chat.entries(CompactionFailed)) == 1
    await chat.say("u2")
    assert said(provider.requests[2]) == [("user", "u1"), ("assistant", "a1"), ("user", "u2")]
    assert [each.turnscope.summary.event_count for each in await summaries(chat)] == [4]
    assert await chat.outcomes() == ["answered", "answered"]


async def test_a_call_that_is_never_answered_does_not_block_compaction(provider):
    chat = compacting(LlmAgent(name="a", tools=[LongRunningFunctionTool(_ask)]), interval=2)
    provider.queue(call("_ask"), "a2", "summary", "done")
    await chat.say("u1")
    await chat.say("u2")
    assert len(await summaries(chat)) == 1
    [waiting] = await chat.pending()
    await chat.respond(waiting, {"result": "yes"})
    assert said(provider.requests[-1])[-2:] == [("assistant", None), ("tool", "yes")]


def _ask():
    return None


async def test_a_full_context_is_compacted_and_tried_once_more(provider):
    chat = compacting(LlmAgent(name="a"), interval=50)
    provider.queue("a1", FULL, "summary", "a2")
    await chat.say("u1")
    assert texts(await chat.say("u2")) == ["a2"]
    assert [text for _, text in said(provider.requests[-1])][-2:] == ["summary", "u2"]
    assert [note.code for note in await chat.entries(Notice)] == ["context_full"]

    provider.queue(FULL, "summary 2", FULL)
    with pytest.raises(ContextFullError):
        await chat.say("u3")
    assert len(provider.requests) == 7


async def test_without_compaction_a_full_context_fails_at_once(provider):
    provider.queue(FULL)
    with pytest.raises(ContextFullError):
        await Chat(LlmAgent(name="a")).say("u1")
    assert len(provider.requests) == 1


def test_a_root_with_no_model_is_refused_when_the_runner_is_built():
    with pytest.raises(ValueError, match="summarizer"):
        compacting(SequentialAgent(name="steps"))


async def test_no_branch_learns_of_its_sibling_through_a_summary(provider):
    def reply(body):
        text = body["messages"][0]["content"]
        if text.startswith("Summarise"):
            return "S:" + " ".join(name for name in ("left", "right") if f"{name} secret" in text)
        return "left secret" if '"left"' in text else "right secret"

    provider.respond = reply
    both = ParallelAgent(name="both", sub_agents=[LlmAgent(name="left"), LlmAgent(name="right")])
    chat = compacting(both, summarizer=LlmEventSummarizer(OpenAILlm()))
    await chat.say("u1")
    provider.requests.clear()
    await chat.say("u2")
    for name in ("left", "right"):
        [body] = [
            each for each in provider.requests if f'"{name}"' in each["messages"][0]["content"]
        ]
        assert [text for _, text in said(body)][-2:] == [f"S:{name}", "u2"]
        assert "secret" not in str(body)


async def test_a_frozen_clock_loses_no_message(provider, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    chat = compacting(LlmAgent(name="a"))
    provider.queue("a1", "summary", "a2", "summary 2")
    await chat.say("u1")
    await chat.say("u2")
    assert [text for _, text in said(provider.requests[2])][-2:] == ["summary", "u2"]


async def test_a_summary_appended_by_a_program_is_placed_by_its_times(provider):
    chat = Chat(LlmAgent(name="a"))
    provider.queue("a1", "a2")
    await chat.say("u1")
    session = await chat.session()
    compaction = EventCompaction(
        start_timestamp=session.events[0].timestamp,
        end_timestamp=session.events[-1].timestamp,
        compacted_content=Content.from_text("summary", role="model"),
    )
    summary = Event(author="user", actions=EventActions(compaction=compaction))
    await chat.runner.session_service.append_event(session, summary)
    await chat.say("u2")
    texts_sent = [text for _, text in said(provider.requests[1])]
    assert texts_sent[-2:] == ["summary", "u2"]
    assert "a1" not in texts_sent


async def test_the_summariser_reads_an_attached_text(provider):
    chat = compacting(LlmAgent(name="a"))
    provider.queue("Noted.", "A plan.")
    file = Blob(data=b"The budget is 2,400.", mime_type="text/plain", display_name="plan.txt")
    await chat.run(new_message=Content(role="user", parts=[Part(inline_data=file)]))
    assert (
        "attached: plan.txt\n<attached>\nThe budget is 2,400." in said(provider.requests[1])[0][1]
    )


async def test_a_summary_that_is_refused_still_counts_as_spend(provider):
    chat = compacting(LlmAgent(name="a"))
    provider.queue("a1", Reply("Half a su", finish="length"))
    await chat.say("u1")
    usage = Calls(await chat.entries(CompactionFailed)).usage
    assert (usage.calls, usage.unreported_calls) == (1, 0)


def test_chinese_is_not_estimated_at_four_characters_a_token():
    sizes = [estimate_tokens([Content.from_text(each * 400)]) for each in "a茶"]
    assert sizes == [100, 300]
