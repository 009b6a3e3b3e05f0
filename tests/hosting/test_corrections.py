"""The user's corrections to flags reach every reader of the log."""

import pytest

from tests.support.chat import said
from tests.support.provider import call
from tests.support.server import turnscope
from webui.base.yaml_files import FileFormatError
from webui.experiments.setup import TurnSetup
from webui.insights.flags import Correction, Dismissal, StandIn
from webui.insights.verdicts import last_verdict
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.lab.sweep import Sweep
from webui.log.turns import Turns
from webui.sources.imports import export_session, import_session
from webui.ui.shell.export import export_html

APP = {
    "shop/agent.py": """
        from webui import LlmAgent

        def note(thought: str) -> str:
            if thought == "boom":
                raise KeyError(thought)
            return ""

        def ship(city: str) -> str:
            return "Shipped." if city == "Oslo" else f"[x] {city} lies beyond our routes."

        root_agent = LlmAgent(name="clerk", tools=[note, ship])
    """
}


@pytest.fixture
def project(provider, host_of):
    return host_of(APP).project("shop")


async def run(project, provider, *calls):
    provider.queue(*calls, "Done.")
    session = await project.create_session()
    await (await session.start("go")).wait()
    return session


async def observations(session):
    return Turns(await session.read())[-1].observations


async def outcomes(session):
    return [each.outcome for each in await observations(session)]


async def test_one_result_is_corrected_and_the_stored_log_is_not(project, provider):
    session = await run(project, provider, call("ship", city="Rome"), call("ship", city="Bern"))
    correction = Correction.of_result((await observations(session))[0], "error")
    project.corrections.add(correction)
    project.corrections.add(correction)
    assert await outcomes(session) == ["error", "ok"]
    stored = Turns(await project.store.read(session.store_key))[-1].observations
    assert [each.outcome for each in stored] == ["ok", "ok"]
    assert not (project.folder.path / "flags.yaml").exists()
    project.corrections.remove(correction)
    assert await outcomes(session) == ["ok", "ok"]


async def test_a_blank_that_is_fine_loses_its_marker_but_an_exception_does_not(project, provider):
    first = await run(project, provider, call("note", thought="hm"))
    assert last_verdict(await first.read()).is_warning
    correction = Correction.of_kind((await observations(first))[0], "ok")
    project.corrections.add(correction)
    assert not last_verdict(await first.read()).is_warning

    second = await run(project, provider, call("note", thought="so"), call("note", thought="boom"))
    assert await outcomes(second) == ["ok", "error"]
    assert said(provider.requests[-2])[-1] == ("tool", "")
    project.corrections.remove(correction)
    assert await outcomes(second) == ["empty", "error"]


async def test_a_failure_that_is_kept_covers_only_results_in_the_same_words(project, provider):
    first = await run(project, provider, call("ship", city="Rome"))
    project.corrections.add(Correction.of_kind((await observations(first))[0], "error"))
    second = await run(project, provider, call("ship", city="Oslo"), call("ship", city="Lima"))
    assert await outcomes(second) == ["ok", "error"]
    assert said(provider.requests[-1])[-1][1].startswith("[TOOL_ERROR] [x] Lima")

    provider.queue(call("ship", city="Lima"), "It is on its way.")
    assert turnscope("run", project.folder.path, "go", env=provider.env).returncode == 3


async def test_a_sweep_follows_a_correction(project, provider):
    session = await run(project, provider, call("note", thought="hm"))
    provider.respond = lambda body: "Done."

    async def empty_cell():
        sweep = Sweep.plan(session, Turns(await session.read())[-1])
        [cell] = (each for each in sweep.tasks if each.fault.kind == "empty")
        await sweep._run(session, cell)
        return last_verdict(await project.session("user", cell.session_id).read())

    assert (await empty_cell()).is_warning
    project.corrections.add(Correction.of_kind((await observations(session))[0], "ok"))
    assert not (await empty_cell()).is_warning


@pytest.mark.parametrize("make", [Correction.of_result, Correction.of_kind])
async def test_a_fork_a_saved_test_and_the_export_follow_a_correction(project, provider, make):
    session = await run(project, provider, call("ship", city="Rome"))
    assert 'data-verdict="unverified"' not in await export_html(session)
    correction = make((await observations(session))[0], "error")
    project.corrections.add(correction)
    page = await export_html(session)
    assert 'data-verdict="unverified"' in page
    assert 'data-outcome="error"' in page

    provider.queue("It is on its way.")
    rerun = await fork(session, Turns(await session.read())[-1].answer.seq, TurnSetup(), "")
    await rerun.finish()
    assert await outcomes(rerun.session) == ["error"]
    assert last_verdict(await rerun.session.read()).kind == "unverified"

    path = path_for(project, "Rome")
    (await draft_test(session, None)).save(path)
    assert "verdict: unverified" in path.read_text(encoding="utf-8")
    assert (await run_test(project, path, "recorded")).report() == ""
    project.corrections.remove(correction)  # As in a checkout, which has no `.turnscope`.
    assert (await run_test(project, path, "recorded")).report() == ""


async def test_the_file_as_people_type_it(project, provider):
    session = await run(project, provider, call("note", thought="hm"))
    text = "\ufeffcorrections:\r\n  tool: note\r\n  reason: Blank\r\n  outcome: OK\r\n"
    (project.folder.path / "flags.yaml").write_bytes(text.encode())
    assert await outcomes(session) == ["ok"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("version: 2", "newer Turnscope"),
        ("corrections:\n- tool: note\n  outcome: ok", "say which results"),
        ("corrections:\n- tool: note\n  reason: blank\n  outcome: fine", "line 4"),
    ],
)
async def test_a_wrong_file_refuses_the_turn(project, text, problem):
    (project.folder.path / "flags.yaml").write_text(text)
    with pytest.raises(FileFormatError, match=problem):
        await (await project.create_session()).start("go")


@pytest.mark.parametrize(
    "listed",
    [
        "- tool: note  # Ours.\n  reason: blank\n  outcome: ok\n",
        "  # Ours.\n  - {tool: note, reason: blank, outcome: ok}\n",
        "  tool: note\n  # Ours.\n  reason: blank\n  outcome: ok\n",
        "  [{tool: note, reason: blank, outcome: ok}]  # Ours.\n",
    ],
)
async def test_a_change_from_the_page_keeps_the_comments_of_the_file(project, listed):
    path = project.folder.path / "flags.yaml"
    path.write_text(f"# 团队约定\ncorrections:\n{listed}# The end.", encoding="utf-8")
    [own] = project.corrections.read()
    added = Correction(tool="ship", text="no: #1 *", outcome="error")
    project.corrections.add(added)
    assert project.corrections.read() == (added, own)
    project.corrections.remove(added)
    assert project.corrections.read() == (own,)
    assert "# Ours." in path.read_text(encoding="utf-8")
    project.corrections.remove(own)
    assert project.corrections.read() == ()
    text = path.read_text(encoding="utf-8")
    assert text.startswith("# 团队约定\n") and text.endswith("# The end.\n")


async def kind_of(session):
    return last_verdict(await session.read()).kind


async def test_a_stand_in_makes_good_a_failure_about_the_same_thing(project, provider):
    project.corrections.add(StandIn(tool="ship", stands_in_for="note"))
    for message, kind in ("Go", "matched"), ("Note a boom", "unverified"):
        provider.queue(call("note", thought="boom"), call("ship", city="Oslo"), "Done.")
        session = await project.create_session()
        await (await session.start(message)).wait()
        assert await kind_of(session) == kind


async def test_a_dismissal_holds_for_one_answer(project, provider):
    provider.queue(*["I have sent it."] * 2)
    first, second = await project.create_session(), await project.create_session()
    for session in first, second:
        await (await session.start("go")).wait()
    project.corrections.add(Dismissal.of(Turns(await first.read())[-1].answer, "claimed_deed"))
    assert [await kind_of(first), await kind_of(second)] == ["none", "unverified"]


async def test_an_export_carries_decisions_that_change_no_other_session(project, provider):
    calls = call("note", thought="boom"), call("note", thought="hm"), call("ship", city="Oslo")
    provider.queue(*calls, "I'll send it now.")
    session = await project.create_session()
    await (await session.start("go")).wait()
    decisions = [
        StandIn(tool="ship", stands_in_for="note"),
        Correction.of_kind((await observations(session))[1], "error"),
        Dismissal.of(Turns(await session.read())[-1].answer, "promise"),
    ]
    project.corrections.add(*decisions)
    data = await export_session(project.store, session.store_key, project.corrections)
    for each in decisions:
        project.corrections.remove(each)
    assert await kind_of(session) == "unverified"

    place = {"app_name": "shop", "user_id": "ann", "corrections": project.corrections}
    copy = project.session("ann", (await import_session(project.store, data, **place)).id)
    assert (await kind_of(copy), await outcomes(copy)) == ("matched", ["error", "error", "ok"])
    assert await kind_of(await run(project, provider, *calls)) == "unverified"
