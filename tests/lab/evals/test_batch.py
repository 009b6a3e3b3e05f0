import csv
import io
import os
import shlex
import time

import pytest

from tests.support.adk_apps import ADK_ENV, adk_files
from tests.support.every_agent import KINDS, play, source
from tests.support.hosts import until
from tests.support.provider import Gate, Reply, call, error
from tests.support.watching import DESK
from webui.base.errors import TurnscopeError
from webui.experiments.faults import Fault
from webui.experiments.setup import TurnSetup
from webui.insights.context import Price
from webui.lab.evals.batch import Attempt, Batch, SavedTestRun
from webui.lab.evals.case import Expectation
from webui.lab.evals.cases import Case, cases_in
from webui.lab.evals.export import results_csv
from webui.lab.evals.files import path_for, read_case, recording_path
from webui.lab.evals.latest import latest_results
from webui.lab.evals.renewal import accept
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.evals.tally import Table
from webui.lab.evals.variants import describe
from webui.log import Paced
from webui.log.turns import Turns
from webui.runtime.models import pacing

JAM = Case.asking("Price of jam?", Expectation(answer_contains=["41"]))


async def run(project, kind=Batch, **fields):
    batch = kind(user_id="user", **fields)
    await batch.start(project)
    await project.jobs.wait(batch)
    assert [each.failure for each in batch.tasks if each.failure] == []
    return batch


def statuses(batch):
    return [trial.status for trial in batch.tasks]


async def test_a_table_tells_its_columns_apart(open_shop):
    shop = await open_shop()
    broken = TurnSetup(faults=[Fault(tool="lookup", kind="error")])
    batch = await run(
        shop.app,
        cases=[JAM, Case.asking("Price of tea?")],
        variants=[TurnSetup(), broken, TurnSetup(model="other")],
        repeat=4,
        at_once=3,
    )
    table = Table(await shop.app.jobs.get(Batch, "user", batch.id))
    assert [(each.rate, each.change) for each in table.columns] == [
        ((8, 8), None),
        ((0, 8), "worse"),
        ((8, 8), "unclear"),
    ]
    assert (table.columns[1].lost, table.rows[0][1].change) == ([0, 1], "unclear")
    assert table.rows[1][1].flags == {"unverified": 4, "tool_error": 4}
    shop.app.prices.write({"other": Price(input=1e6, output=1e6)})
    prices, tokens = await shop.app.prices.of(table.routes), table.columns[2].tokens
    assert [prices.cost(each.usage).own for each in table.columns] == [
        None,
        None,
        8 * tokens.median,
    ]
    assert len(shop.runs) == 16
    assert not any(trial.parts for trial in batch.tasks)

    assert [each.id for each in await shop.app.list_sessions("user")] == [shop.session.id]
    opened = [await batch.session(shop.app, batch.tasks[1], "B1") for _ in range(2)]
    assert (await shop.turn(opened[0])).answer.text == "It is 999 euros."
    assert len(await shop.app.list_sessions("user")) == 2


async def test_a_providers_failure_is_no_wrong_answer(open_shop):
    shop = await open_shop()
    shop.provider.queue(error(401, "Wrong key."), "It is 7 euros.")
    refusing = TurnSetup(faults=[Fault(kind="temperature")])
    batch = await run(shop.app, cases=[JAM], repeat=3)
    assert statuses(batch) == ["provider", "failed", "passed"]
    [column] = Table(batch).columns
    assert (column.rate, column.unjudged) == ((1, 2), {"provider": 1})

    await batch.go_on(shop.app)
    await shop.app.jobs.wait(batch)
    assert statuses(batch) == ["passed", "failed", "passed"]
    refusing.temperature = 0.3
    [trial] = (await run(shop.app, cases=[JAM], variants=[refusing])).tasks
    assert "no_temperature" in trial.measures.flags


async def test_a_stopped_batch_goes_on_in_another_process(host_of, provider):
    files, gate = {"shop/agent.py": source(KINDS["llm"])}, Gate()
    provider.queue("It is 41.", Reply("Wait for it.", gate=gate))
    provider.respond = play
    first, second = host_of(files).only_project(), host_of(files).only_project()
    batch = Batch(user_id="user", cases=[JAM], repeat=3)
    await batch.start(first)
    await gate.wait()
    [stored] = await second.jobs.history(Batch, "user")
    with pytest.raises(TurnscopeError, match="under way"):
        await stored.go_on(second)
    first.jobs.stop(batch)
    await until(lambda: not batch.running)
    assert statuses(batch) == ["passed", "stopped", "stopped"]

    await stored.go_on(second)
    await second.jobs.wait(stored)
    assert statuses(stored) == ["passed"] * 3
    assert (await stored.result(second, stored.tasks[0])).answer == "It is 41."
    await second.jobs.delete(stored)
    assert await first.jobs.history(Batch, "user") == []


async def test_running_a_turn_again_runs_no_tool_unasked(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    await shop.ask("jam")
    again = {"cases": [Case.repeating(shop.session.id, await shop.turn())]}
    before = await shop.shared()
    shop.provider.queue("It is 5 euros.", call("lookup", item="oil"))
    batch = await run(shop.app, session_id=shop.session.id, repeat=3, **again)
    assert statuses(batch)[1:] == ["held_back", "passed"]
    assert Table(batch).rows[0][0].paths == {(): 1, ("lookup",): 1}
    assert "Price of tea?" in str(shop.provider.requests[-1])
    assert (shop.runs, await shop.shared()) == (["tea", "jam"], before)

    shop.provider.queue(call("lookup", item="oil"))
    await run(shop.app, Attempt, variants=[TurnSetup(allow_live=True)], **again)
    assert shop.runs == ["tea", "jam", "oil"]


@pytest.mark.parametrize("kind", ["llm", "react"])
async def test_a_variant_reaches_the_model(open_shop, kind):
    shop = await open_shop(KINDS[kind])
    changes = {"instructions": {"clerk": "Say sir."}, "descriptions": {"lookup": "Quotes."}}
    variants = [TurnSetup(temperature=0, **changes), TurnSetup()]
    await run(shop.app, cases=[JAM], variants=variants)
    changed, plain = shop.provider.requests[0], shop.provider.requests[-1]
    assert (changed["temperature"], "temperature" in plain) == (0, False)
    assert [each in str(changed) for each in ("Say sir.", "Quotes.", "Finds an")] == [1, 1, 0]
    assert "Quotes." not in str(plain)
    with pytest.raises(TurnscopeError, match="no agent named 'clark'"):
        await run(shop.app, cases=[JAM], variants=[TurnSetup(instructions={"clark": "Hi"})])


def foreign_files(name, provider):
    if name == "adk":
        pytest.importorskip("google.adk")
        return adk_files(provider, "shop"), "clerk", call("stock", item="tea")
    command = shlex.join(DESK)
    return {"shop/watch.yaml": f"commands: >-\n  {command} {{message}}"}, "agent", call("price")


@pytest.mark.parametrize("name", ["adk", "watched"])
async def test_a_table_on_other_peoples_agents(name, host_of, provider, monkeypatch):
    for variable, value in {**ADK_ENV, "OPENAI_BASE_URL": provider.url, "LLM_RPM": "1"}.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr(pacing, "_MINUTE", 0.02)
    monkeypatch.setattr(pacing, "_WORTH_A_NOTE", -1)
    files, agent, asks = foreign_files(name, provider)
    project = host_of(files).project("shop")
    provider.respond = lambda body: "Fine." if body["messages"][-1]["role"] == "tool" else asks
    tool = "stock" if name == "adk" else "price"
    changes = {"instructions": {agent: "Say sir."}, "descriptions": {tool: "Quotes."}}
    variants = [
        TurnSetup(temperature=0.5, **changes),
        TurnSetup(model="other"),
        TurnSetup(faults=[Fault(tool=tool, kind="empty")]),
    ]
    batch = await run(project, cases=[Case.asking("How much?")], variants=variants)
    assert [(each.measures.path, each.status) for each in batch.tasks[:2]] == [
        ([tool], "passed")
    ] * 2
    assert [each.measures.flags[-1:] for each in batch.tasks] == [[], [], ["tool_empty"]]
    changed, _, other, *_ = provider.requests
    assert (changed["temperature"], other["model"]) == (0.5, "other")
    assert ["Say sir." in str(changed), "Quotes." in str(changed), "Quotes." in str(other)] == [
        1,
        1,
        0,
    ]
    assert any(isinstance(e, Paced) for e in (await batch.dump(project, batch.tasks[0])).log)

    session = await batch.session(project, batch.tasks[1], "B1")
    again = Case.repeating(session.id, Turns(await session.read())[-1])
    repeated = await run(project, session_id=session.id, cases=[again], repeat=2)
    assert statuses(repeated) == ["passed"] * 2
    provider.queue(error(401, "Wrong key."))
    assert statuses(await run(project, cases=[JAM])) == ["provider"]


async def test_text_stays_text_in_the_export(open_shop):
    shop = await open_shop()
    shop.provider.queue('=HYPERLINK("x"), 好\nof course')
    batch = await run(shop.app, cases=[Case.asking(" @cmd"), JAM])
    data = await results_csv(shop.app, batch)
    first, second = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (first["message"], first["answer"]) == ("' @cmd", '\'=HYPERLINK("x"), 好\nof course')
    assert (second["status"], second["tools"], second["verdict"]) == ("passed", "lookup", "matched")


async def saved(shop, name="prices"):
    path = path_for(shop.app, name)
    (await draft_test(shop.session)).save(path)
    return path


async def rewrite(shop, old, new):
    path = shop.app.folder.path / "agent.py"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    await shop.app.driver.reload()


async def test_results_are_kept_until_they_are_stale(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    one, other = cases_in([await saved(shop, "one"), await saved(shop, "other")])

    async def stale():
        found = await latest_results(shop.app, "user")
        return {name: each.is_stale for name, each in found.items()}

    await run(shop.app, SavedTestRun, mode="recorded", cases=[one, other])
    await run(shop.app, SavedTestRun, mode="record", cases=[one])
    assert await stale() == {"one": False, "other": False}
    os.utime(shop.app.folder.path / "agent.py", (time.time(),) * 2)
    await run(shop.app, SavedTestRun, mode="recorded", cases=[one])
    assert await stale() == {"one": False, "other": True}
    await run(shop.app, SavedTestRun, mode="recorded", cases=[one])
    assert len(await shop.app.jobs.history(SavedTestRun, "user", -1)) == 3


async def test_an_outdated_figure_is_offered_for_renewal(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    await shop.ask("jam")
    path = await saved(shop)
    path.write_text(path.read_text("utf-8") + "# mine\n", "utf-8")
    before = recording_path(path).read_bytes()
    await rewrite(shop, '"tea": 12', '"tea": 1200')
    assert (await run_test(shop.app, path, "live")).status == "failed"

    result = await run_test(shop.app, path, "record")
    assert (result.is_renewed, recording_path(path).read_bytes()) == (False, before)
    assert [*map(str, result.offer)] == ['Turn 1, answer_contains: ["12"] -> ["1200"]']
    await accept(shop.app, path, result, result.session)
    assert read_case(path).turns[0].expect.answer_contains == ["1200"]
    assert path.read_text("utf-8").endswith("# mine\n")
    assert (await run_test(shop.app, path, "real_tools")).report() == ""
    with pytest.raises(TurnscopeError, match="has changed since"):
        await accept(shop.app, path, result, result.session)


@pytest.mark.parametrize("name", ["ours", "adk"])
async def test_a_recorded_test_notices_a_lost_approval(name, open_shop, monkeypatch):
    body = KINDS["approval"]
    shop = await open_shop(body)
    if name == "adk":
        pytest.importorskip("google.adk")
        monkeypatch.setenv("NO_GCE_CHECK", "true")
        files = adk_files(shop.provider, "shop")
        for file in ("agent.py", ".env"):
            (shop.app.folder.path / file).write_text(files[f"shop/{file}"], "utf-8")
        await shop.app.driver.reload()
        shop.provider.queue(call("refund", amount=5), "Refunded.")
    await shop.ask("tea")
    path = await saved(shop)
    assert (await run_test(shop.app, path, "recorded")).report() == ""
    await rewrite(shop, ", require_confirmation=True", "")
    assert "did not wait for one" in (await run_test(shop.app, path, "recorded")).report()


async def test_a_run_meets_nothing_of_the_one_before(open_shop):
    shop = await open_shop("root = clerk()\nroot.instruction = 'Seen {user:lookups?}{app:last?}.'")
    batch = await run(shop.app, cases=[JAM], repeat=3)
    instructions = [each["messages"][0]["content"] for each in shop.provider.requests]
    assert [each.split(".")[0] for each in instructions] == ["Seen ", "Seen 1jam"] * 3
    files = (await batch.dump(shop.app, batch.tasks[-1])).artifacts
    assert {each.version for each in files} == {0}


def test_two_edits_of_one_instruction_have_different_names():
    shared = "You are the clerk of a small shop by the harbour, and you answer briefly."
    variants = [TurnSetup(instructions={"clerk": f"{shared} Say {x}."}) for x in ("sir", "madam")]
    first, second = (describe(each, variants) for each in variants)
    assert first.endswith("Say sir.”") and second.endswith("Say madam.”")
    assert describe(variants[0], variants[:1]) == "instruction of clerk"
