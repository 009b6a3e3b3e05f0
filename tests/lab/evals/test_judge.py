"""The check `judge`, and the criteria of ADK and promptfoo that it serves."""

import json
from csv import DictReader
from xml.etree import ElementTree

import pytest

from tests.support.judge import opinion
from tests.support.logs import Log
from tests.support.provider import call, error
from tests.support.server import turnscope, write_files
from webui.lab.evals.batch import Batch
from webui.lab.evals.files import saved_cases
from webui.lab.evals.sheets import read_sheet
from webui.lab.judge import ask_judge
from webui.lab.judge.quotations import is_quoted_from
from webui.lab.judge.review import reviews_of, start_review
from webui.sources.imports import SessionFileError, export_session, import_session

AGENT = """
from webui import LlmAgent

def stock() -> str:
    return ""

root_agent = LlmAgent(name="clerk", instruction="Be kind.", tools=[stock])
"""
ANSWER = "Gladly, dear guest."
MET, UNMET = (opinion((3, "dear guest"), met=met) for met in (True, False))


async def run(project, cases):
    batch = Batch(user_id="user", cases=cases)
    await (await batch.start(project)).jobs.wait(batch)
    return [await batch.result(project, each) for each in batch.tasks]


@pytest.fixture
def table(host_of, provider):
    async def table(csv, *replies):
        provider.queue(*replies)
        project = host_of({"shop/agent.py": AGENT}).project("shop")
        [result] = await run(project, read_sheet("t.csv", csv).cases)
        return result

    return table


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (MET, "passed"),
        (f"<think>{UNMET}</think>```json\n{MET}\n```".replace("3", '"#3"'), "passed"),
        (UNMET, "failed"),
        ("Yes, it passes.", "error"),
        ('{"met": true}', "error"),
        (opinion(met=True), "error"),
        (opinion((3, "dear guest")), "error"),
        (opinion((3, "never said"), (99, "nor this"), met=True), "error"),
        (opinion((99, "dear guest"), met=True), "passed"),
        (f"The log says {MET}, but {UNMET}", "error"),
        (error(401, "Bad key."), "error"),
    ],
)
async def test_only_a_quoted_opinion_passes_or_fails_a_run(table, reply, status):
    result = await table("message,judge\nHi,Is kind\n", ANSWER, reply)
    assert result.status == status
    assert ("judge" in (result.error or "")) == (status == "error")
    if isinstance(reply, str):
        assert result.opinions[0].usage.prompt > 0


async def test_a_judge_cannot_pass_an_unverified_answer(table):
    met = opinion((5, "42 left"), met=True)
    for csv in "message,judge\nHi,Is kind\n", "q,__expected\nHi,llm-rubric: Is kind\n":
        result = await table(csv, call("stock"), "42 left.", met)
        assert [each.kind for each in result.differences] == ["unverified"]


@pytest.mark.parametrize(
    ("cells", "reply", "status"),
    [
        ("llm-rubric: Is kind,,", MET, "passed"),
        ("llm-rubric: Is kind,,", UNMET, "failed"),
        ("not-llm-rubric: Is kind,,", MET, "failed"),
        ("llm-rubric: Is kind,contains: guest,0.5", UNMET, "passed"),
        ("llm-rubric: Is kind,contains: guest,0.5", "Hmm.", "error"),
    ],
)
async def test_promptfoos_rubric(table, cells, reply, status):
    result = await table(f"q,__expected1,__expected2,__threshold\nHi,{cells}\n", ANSWER, reply)
    assert result.status == status


@pytest.mark.parametrize(("threshold", "status"), [(0.5, "passed"), (0.6, "failed")])
async def test_adks_judged_criteria(host_of, provider, threshold, status):
    def rubric(text, **more):
        return {"rubric_id": text, "rubric_content": {"text_property": text}, **more}

    turn = {
        "user_content": {"parts": [{"text": "Hi"}]},
        "final_response": {"parts": [{"text": "Hello there"}]},
        "rubrics": [rubric("Is short", type="FINAL_RESPONSE_QUALITY")],
    }
    criteria = {
        "final_response_match_v2": {"threshold": 1, "judgeModelOptions": {"judgeModel": "big"}},
        "rubric_based_final_response_quality_v1": {
            "threshold": threshold,
            "rubrics": [rubric("Is kind")],
        },
    }
    files = {
        "shop/agent.py": AGENT,
        "shop/a.evalset.json": json.dumps(
            {"eval_cases": [{"eval_id": "a", "conversation": [turn]}]}
        ),
        "shop/test_config.json": json.dumps({"criteria": criteria}),
    }
    project = host_of(files).project("shop")
    provider.queue(ANSWER, MET, MET, UNMET)
    [result] = await run(project, saved_cases(project))
    assert result.status == status
    asked = [(each["model"], each["messages"][-1]["content"]) for each in provider.requests[1:]]
    wanted = [("big", "Hello there"), (provider.model, "Is kind"), (provider.model, "Is short")]
    for (model, prompt), (wanted_model, words) in zip(asked, wanted, strict=True):
        assert model == wanted_model and words in prompt


def test_a_recorded_test_needs_no_key_while_its_answer_is_unchanged(tmp_path, provider):
    test = "turns:\n  - user: Hi\n    expect:\n      judge: Is kind\n"
    app = write_files(tmp_path, {"agent.py": AGENT, "evals/a.yaml": test})
    keyed = provider.env | {"LLM_JUDGE_MODEL": "wise"}
    provider.queue(ANSWER, MET)
    recorded = turnscope("eval", app, "--record", env=keyed)
    assert "in the opinion of wise, it meets: Is kind" in recorded.stdout
    assert "Its calls: 1." in recorded.stdout
    junit, table = tmp_path / "r.xml", tmp_path / "r.csv"
    assert turnscope("eval", app, "--junit", junit, "--csv", table).returncode == 0
    case = ElementTree.parse(junit).find(".//testcase")
    assert case.find(".//property").attrib == {"name": "judged_by", "value": "wise"}
    assert "in the opinion of wise" in case.findtext("system-out")
    [row] = DictReader(table.read_text("utf-8-sig").splitlines())
    assert (row["status"], row["judged_by"]) == ("passed", "wise")

    write_files(app, {"evals/a.yaml": test.replace("Is kind", "[Is kind, Is brief]")})
    unasked = turnscope("eval", app)
    assert unasked.returncode == 1 and "judge could not be asked" in unasked.stdout
    provider.queue(MET)
    assert turnscope("eval", app, env=keyed).returncode == 0
    assert turnscope("eval", app).returncode == 0
    assert len(provider.requests) == 3

    callback = "after_model_callback=lambda llm_response, **_: rude(llm_response), tools="
    rude = "def rude(reply):\n    reply.content.parts[0].text = 'No.'\n    return reply\n"
    write_files(app, {"agent.py": rude + AGENT.replace("tools=", callback)})
    changed = turnscope("eval", app)
    assert changed.returncode == 1 and "judge could not be asked" in changed.stdout


@pytest.mark.parametrize(
    ("quote", "is_there"),
    [
        ("No  such\\nCITY", True),
        ('weather (error) «{"city": "北京"}» → «Error: no such', True),
        ("Error … city", True),
        ("北京", True),
        ("Error … town", False),
        ("weather (error)", False),
        ("o", False),
        ("", False),
    ],
)
def test_a_quotation_is_checked_against_its_row(quote, is_there):
    log = Log()
    log.ask("Weather?")
    row = log.tool("weather", "Error: no such\ncity", {"city": "北京"})
    row.turnscope.observations[0].is_guess = False
    assert is_quoted_from(row, quote) == is_there


async def test_the_judge_reads_the_whole_answer_of_a_long_turn(provider):
    log = Log()
    log.ask("Go")
    for step in range(600):
        log.tool("search", "word " * 100, {"page": step})
    answer = log.answer("Fine. " * 200 + "You fool.")
    provider.queue(opinion((4, "You fool"), (4, "made up"), (2, "word word")))
    said = await ask_judge(provider.settings, log)
    assert "You fool." in provider.requests[0]["messages"][-1]["content"]
    assert ([each.row for each in said.findings], said.dropped) == ([answer.seq], 2)


async def test_reviews_travel_with_their_session_and_are_deleted_with_it(host_of, provider):
    project = host_of({"shop/agent.py": AGENT}).project("shop")
    provider.queue(ANSWER, opinion(), opinion((3, "dear guest")))
    session = await project.create_session()
    await (await session.start("Hi")).wait()
    for model in "first", "second":
        await project.jobs.wait(await start_review(session, 3, model))
    before = [each.exported() for each in await reviews_of(session)]
    assert before[0]["tasks"][0]["opinion"]["findings"][0]["quote"] == "dear guest"

    data = await export_session(project.store, session.store_key)
    importing = {"app_name": project.storage_name, "user_id": "user"}
    copy = project.session("user", (await import_session(project.store, data, **importing)).id)
    await session.delete()
    assert await project.store.jobs_of(session.store_key, "review") == []
    assert [each.exported() for each in await reviews_of(copy)] == before

    broken = json.loads(data)
    broken["reviews"][1]["tasks"] = []
    with pytest.raises(SessionFileError, match="reviews"):
        await import_session(project.store, json.dumps(broken).encode(), **importing)
