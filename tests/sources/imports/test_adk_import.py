"""Sessions that `adk web` exported."""

import json
from pathlib import Path

import pytest

from webui.runtime.events import Event, TurnEnded, TurnStarted
from webui.sources.imports import parse_session

EXPORT = Path(__file__).parents[2] / "fixtures" / "adk-api" / "session_export.json"


def event(author, part=None, turn="e-1", **fields):
    content = {"content": {"parts": [part]}} if part else {}
    return {"author": author, "invocationId": turn, "timestamp": 1.0, **content, **fields}


def ask(turn="e-1"):
    return event("user", {"text": "hi"}, turn)


def say(turn="e-1"):
    return event("clerk", {"text": "done"}, turn)


def call(name="look_up", **fields):
    return event("clerk", {"functionCall": {"id": "c", "name": name, "args": {"q": "x"}}}, **fields)


def result(response, name="look_up", author="clerk", **fields):
    part = {"functionResponse": {"id": "c", "name": name, "response": response}}
    return event(author, part, **fields)


def log_of(*events, **session):
    return parse_session(json.dumps({"events": events, **session}).encode()).log


def shape(log):
    def word(entry):
        if isinstance(entry, TurnStarted):
            return f"{'resume' if entry.resumed else 'start'}{entry.number}"
        if isinstance(entry, TurnEnded):
            return entry.outcome
        return "summary" if entry.actions.compaction else entry.author

    return " ".join(map(word, log))


def test_a_real_export():
    dumped = parse_session(EXPORT.read_bytes())
    assert (dumped.title, dumped.state) == ("weather in Paris?", {"last_city": "Paris"})
    events = [entry for entry in dumped.log if isinstance(entry, Event)]
    assert [e.id for e in events] == [e["id"] for e in json.loads(EXPORT.read_bytes())["events"]]

    answers = [dumped.log[e.answer_seq - 1].text for e in dumped.log if isinstance(e, TurnEnded)]
    assert answers[1:] == ["Hello from the mock.", "Billing here: you owe $0."]
    observations = [each for e in events for each in e.turnscope.observations or ()]
    assert [(each.tool, each.args, each.outcome) for each in observations] == [
        ("get_weather", {"city": "Paris"}, "ok"),
        ("transfer_to_agent", {"agent_name": "billing"}, None),
    ]
    [summary] = [e for e in events if e.turnscope.summary]
    covered = summary.turnscope.summary
    assert (covered.first_seq, covered.last_seq, covered.event_count) == (2, 11, 8)
    assert dumped.log[summary.seq - 2].kind == "turn_ended"


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        ({"result": ""}, "empty"),
        ({"result": None}, "empty"),
        ({"q": "x", "hits": []}, "empty"),
        ({"error": "down"}, "error"),
        ({"result": "[TOOL_ERROR] down"}, "error"),
        ({"result": 0}, "ok"),
        ({"content": [{"type": "text", "text": "It broke."}], "isError": True}, "error"),
        ({"content": [{"type": "text", "text": ""}], "isError": False}, "empty"),
        ({"content": [], "structuredContent": {"result": []}, "isError": False}, "empty"),
        ({"content": [{"type": "text", "text": "12 left"}], "isError": False}, "ok"),
        ({"content": [{"type": "image", "data": "aGk="}], "isError": False}, "ok"),
    ],
)
def test_results_are_flagged_but_not_reworded(response, outcome):
    [observation] = log_of(ask(), call(), result(response))[3].turnscope.observations
    assert (observation.outcome, json.loads(observation.text)) == (outcome, response)


SUMMARY = {"startTimestamp": 1, "endTimestamp": 1, "compactedContent": {"parts": [{"text": "s"}]}}
WAITING = {"longRunningToolIds": ["c"]}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([ask(), call()], "start1 user clerk interrupted"),
        ([ask(), event("clerk", errorCode="ValueError")], "start1 user clerk failed"),
        (
            [ask(), call(**WAITING), ask("e-2"), say("e-2"), result({}, author="user"), say()],
            "start1 user clerk paused start2 user clerk answered resume1 user clerk answered",
        ),
        (
            [ask(), event("user", turn="x", actions={"compaction": SUMMARY}), say()],
            "start1 user summary clerk answered",
        ),
        (
            [ask(), say(), event("user", turn="r", actions={"rewindBeforeInvocationId": "e-1"})],
            "start1 user clerk answered user",
        ),
        (
            [ask(""), say(""), ask(""), say("")],
            "start1 user clerk answered start2 user clerk answered",
        ),
    ],
)
def test_where_turns_lie_and_how_they_end(events, expected):
    assert shape(log_of(*events)) == expected


def test_state_that_no_event_set_is_the_initial_state():
    log = log_of(event("user", actions={"stateDelta": {"b": 2}}), state={"a": 1, "b": 2})
    assert log[0].state == {"a": 1}


def test_fields_that_we_lack_are_kept_but_credentials_are_not():
    code = event("clerk", {"executableCode": {"code": "1 + 1"}}, finishReason="RECITATION")
    asking = event("clerk", actions={"requestedAuthConfigs": {"c": {"secret": "sk-planted"}}})
    granted = result({"token": "sk-planted"}, "adk_request_credential", "user")
    log = log_of(code, asking, granted)
    assert log[1].custom_metadata["adkFields"] == {
        "content.parts[0].executableCode": {"code": "1 + 1"},
        "finishReason": "RECITATION",
    }
    assert "sk-planted" not in str([entry.to_json() for entry in log])


def test_a_workflows_output_is_the_answer_and_not_the_draft_before_it():
    log = log_of(ask(), event("clerk", {"text": "draft"}), event("flow", output={"total": 42}))
    assert log[log[-1].answer_seq - 1].output == {"total": 42}
