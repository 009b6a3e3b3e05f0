"""ADK's `*.evalset.json` and `*.test.json`."""

import json

import pytest
from google.genai import types

from tests.support.adk_apps import adk_files
from tests.support.provider import call
from tests.support.server import turnscope, write_files
from webui.lab.evals.adk_files import find_adk_files, read_adk_cases
from webui.lab.evals.files import saved_cases

OLD_TURN = {
    "query": "茶?",
    "expected_tool_use": [{"tool_name": "stock", "tool_input": {"item": "tea"}}],
    "reference": "417",
}


def eval_set(*names, tool="stock", **dumping):
    """As ADK writes it. Imported here, since every worker collects this file."""
    from google.adk.evaluation.eval_case import EvalCase, IntermediateData, Invocation, SessionInput
    from google.adk.evaluation.eval_set import EvalSet

    steps = IntermediateData(tool_uses=[types.FunctionCall(name=tool, args={"item": "tea"})])
    turn = Invocation(user_content=types.UserContent("茶?"), intermediate_data=steps)
    start = SessionInput(app_name="shop", user_id="ann", state={"note": "sale"})
    cases = [EvalCase(eval_id=name, conversation=[turn], session_input=start) for name in names]
    return EvalSet(eval_set_id="set", eval_cases=cases).model_dump_json(**dumping)


def read(tmp_path, text, criteria=None):
    config = {"test_config.json": json.dumps({"criteria": criteria})} if criteria else {}
    return read_adk_cases(write_files(tmp_path, {"a.test.json": text} | config) / "a.test.json")


@pytest.mark.parametrize(
    "text",
    [
        lambda: eval_set("a"),
        lambda: "\ufeff" + eval_set("a", by_alias=True, exclude_none=True),
        lambda: json.dumps([OLD_TURN]),
        lambda: json.dumps([{"name": "a", "data": [OLD_TURN]}]),
    ],
    ids=["snake_case", "camelCase", "first_test", "first_set"],
)
def test_each_format_gives_the_same_turn(tmp_path, text):
    [case] = read(tmp_path, text())
    [turn] = case.test.turns
    assert (case.name, turn.user) == ("a.test.json:a", "茶?")
    assert [(each.tool, each.args) for each in turn.expect.calls] == [("stock", {"item": "tea"})]
    assert case.not_applied == ["response_match_score"]


@pytest.mark.parametrize(
    ("criterion", "applied"),
    [
        (1.0, True),
        ({"threshold": 1.0, "match_type": "EXACT"}, True),
        (0.2, False),
        ({"threshold": 1.0, "matchType": "IN_ORDER"}, False),
    ],
)
def test_calls_are_checked_only_where_adk_wants_them_all(tmp_path, criterion, applied):
    [case] = read(tmp_path, eval_set("a"), {"tool_trajectory_avg_score": criterion, "safety_v1": 1})
    assert (case.test.turns[0].expect.calls is not None) == applied
    assert case.not_applied == ["tool_trajectory_avg_score", "safety_v1"][applied:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "a.test.json: Not valid JSON"),
        ("[]", "a.test.json: it holds no eval case"),
        ('[{"question": "Tea?"}]', "query"),
        ('{"eval_cases": [{"eval_id": "a", "conversation_scenario": {}}]}', "simulated user"),
    ],
)
def test_what_cannot_be_run_says_why(tmp_path, text, words):
    [case] = read(tmp_path, text)
    assert case.test is None and words in case.problem


def test_files_beside_the_app_count_only_in_its_own_project(tmp_path):
    write_files(tmp_path, {"shop/a.evalset.json": "", "eval/data/b.test.json": ""})
    assert [path.name for path in find_adk_files(tmp_path / "shop")] == ["a.evalset.json"]
    write_files(tmp_path, {"pyproject.toml": ""})
    assert len(find_adk_files(tmp_path / "shop")) == 2


async def test_cases_of_one_name_are_told_apart(host_of):
    files = {f"shop/{folder}/a.test.json": eval_set("a") for folder in ("eval", "tests")}
    cases = saved_cases(host_of(files | {"shop/agent.py": ""}).project("shop"))
    assert [case.name for case in cases] == ["a.test.json:a", "a.test.json:a (2)"]


def test_the_command_runs_them_live_and_compares_calls_as_adk_does(tmp_path, provider):
    text = eval_set("same", "more", tool="clerk").replace('"item"', '"request"')
    app = (
        write_files(tmp_path, adk_files(provider, "boss") | {"boss/a.evalset.json": text}) / "boss"
    )
    refused = turnscope("eval", app)
    assert refused.returncode == 2
    assert "a.evalset.json" in refused.stderr and "--live" in refused.stderr

    provider.queue(call("clerk", request="tea"), call("stock", item="tea"), "417.", "417.")
    provider.queue(call("clerk", request="tea", extra=1), "Some.", "Some.")
    done = turnscope("eval", app, "a.evalset.json", "--live", "--model", "chosen")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 passed, 1 failed")
    assert "criteria are not applied: response_match_score" in done.stdout
    assert "Note: sale" in provider.requests[1]["messages"][0]["content"]
