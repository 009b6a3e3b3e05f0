"""ADK's `*.evalset.json` and `*.test.json`."""

import json
import random

import pytest
from google.genai import types

from tests.support.adk_apps import adk_files
from tests.support.provider import call
from tests.support.server import turnscope, write_files
from webui.lab.evals.adk_files import find_adk_files, read_adk_cases
from webui.lab.evals.adk_scores import Criterion, calls_match, rouge_1
from webui.lab.evals.batch import Batch
from webui.lab.evals.files import saved_cases
from webui.log.content import FunctionCall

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
    turn = Invocation(
        user_content=types.UserContent("茶?"),
        intermediate_data=steps,
        final_response=types.ModelContent("417"),
    )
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
    [reference] = case.adk_scores.references
    assert [(each.name, each.args) for each in reference.calls] == [("stock", {"item": "tea"})]
    assert (reference.answer, case.not_applied) == ("417", [])


@pytest.mark.parametrize("ignore_args", [False, True])
@pytest.mark.parametrize("match_type", ["EXACT", "in-order", 2])
def test_calls_match_when_adk_says_so(match_type, ignore_args):
    from google.adk.evaluation.eval_case import IntermediateData, Invocation
    from google.adk.evaluation.eval_metrics import EvalMetric, ToolTrajectoryCriterion
    from google.adk.evaluation.trajectory_evaluator import TrajectoryEvaluator

    options = {"threshold": 1, "matchType": match_type, "ignoreArgs": ignore_args}
    metric = EvalMetric(metric_name="m", criterion=ToolTrajectoryCriterion(**options))
    adk, dice = TrajectoryEvaluator(eval_metric=metric), random.Random(1)
    calls = [{"name": name, "args": args} for name in "ab" for args in ({}, {"n": 1})]
    for _ in range(200):
        pair = [dice.choices(calls, k=dice.randrange(4)) for _ in range(2)]
        expected, made = (
            [Invocation(user_content={}, intermediate_data=IntermediateData(tool_uses=each))]
            for each in pair
        )
        ours = [[FunctionCall(**call) for call in each] for each in pair]
        score = adk.evaluate_invocations(made, expected).overall_score
        assert calls_match(*ours, Criterion(**options)) == score, pair


@pytest.mark.parametrize(
    ("reference", "answer", "score"),
    [
        ("The ferries are leaving.", "the ferry leaves", 6 / 7),
        ("末班船２１点开", "末班船 21 点", 10 / 11),
        ("It lies dying", "it lie, die", 1),
        ("", "", 0),
    ],
)
def test_the_response_score_is_adks_rouge(reference, answer, score):
    assert rouge_1(reference, answer) == pytest.approx(score)


@pytest.mark.parametrize(
    ("criteria", "status"),
    [
        ({"tool_trajectory_avg_score": 0.5, "response_match_score": 0.5}, "passed"),
        ({"tool_trajectory_avg_score": 0.6}, "failed"),
        ({"response_match_score": {"threshold": 0.6}}, "failed"),
        ({"response_match_score": 0.5, "multi_turn_task_success_v1": 1}, "unchecked"),
    ],
)
async def test_scores_are_averaged_over_the_turns(tmp_path, host_of, provider, criteria, status):
    [case] = read(tmp_path, json.dumps([OLD_TURN, {"query": "Bye", "reference": "Bye"}]), criteria)
    agent = "from webui import LlmAgent\nroot_agent = LlmAgent(name='a')"
    project = host_of({"shop/agent.py": agent}).project("shop")
    provider.queue("Bananas are yellow", "Bye!")
    batch = Batch(user_id="user", cases=[case])
    await (await batch.start(project)).jobs.wait(batch)
    assert batch.tasks[0].status == status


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
    assert "tool_trajectory_avg_score is 0, below 1" in done.stdout
    assert "response_match_score is 0, below 0.8" in done.stdout
    assert "Note: sale" in provider.requests[1]["messages"][0]["content"]
