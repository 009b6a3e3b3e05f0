"""Run 10 times, the prompt loop and the table, on a tool that notes each real run."""

import csv
import shlex

import pytest

from tests.support.every_agent import KINDS, play, source
from tests.support.expecting import expect
from tests.support.provider import Gate, Provider, Reply, call, error
from tests.support.watching import DESK, desk_model
from webui.base.yaml_files import dump_yaml


@pytest.fixture(scope="module")
def _clerk(serve):
    with Provider() as provider:
        server = serve({"shop/agent.py": source(KINDS["llm"])}, provider.env)
        server.provider = provider
        yield server


@pytest.fixture
def clerk(_clerk):
    _clerk.provider.reset()
    _clerk.provider.respond = play
    (_clerk.folder / "shop/runs.txt").write_text("", "utf-8")
    return _clerk


def real_runs(server):
    return (server.folder / "shop/runs.txt").read_text("utf-8").split()


async def test_run_10_times(tab, clerk):
    await tab.open(clerk)
    await tab.send("Price of jam?")
    lies = (call("lookup", item="jam"), "It is <b>77</b> euros.")
    clerk.provider.queue(*lies, "No idea.", error(401, "Wrong key."), call("lookup", item="oil"))
    await tab.get("evals.run_10_times").click()
    await expect(tab.get("repeat-cost")).to_contain_text("tokens")
    await tab.shot("evals-repeat-dialog")
    await tab.get("repeat-start").dblclick()
    await expect(tab.get("results")).to_have_attribute("data-state", "done")
    await expect(tab.get("column-rate")).to_have_text("7 of 8 passed")
    await expect(tab.get("spread-path")).to_have_text(["lookup × 7", "no tool × 1"])
    await expect(tab.get("session")).to_have_count(1)
    assert real_runs(clerk) == ["jam"]
    await tab.shot("evals-spread")
    await tab.get("results-more").click()
    async with tab.page.expect_download() as started:
        await tab.get("results-export").click()
    rows = csv.DictReader((await (await started.value).path()).read_text("utf-8").splitlines())
    assert {row["message"] for row in rows} == {"Price of jam?"}
    await tab.get("run").first.click()
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "partial")


async def test_typing_replaces_the_suggested_name_of_a_test(tab, clerk):
    await tab.open(clerk)
    await tab.send("Price of jam?")
    await tab.get("evals.save_as_test").click()
    await expect(tab.get("test-name")).to_be_focused()
    await tab.page.keyboard.type("jam")
    await expect(tab.get("test-name")).to_have_value("jam")


async def test_a_corrected_flag_holds_in_repeated_runs_but_not_for_a_new_result(tab, clerk):
    await tab.open(clerk)
    await tab.send("Price of jam?")
    await tab.get("change-flag").click()
    await tab.get("mark-error").click()
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
    await tab.get("evals.run_10_times").click()
    await tab.get("repeat-times").fill("2")
    await tab.get("repeat-start").click()
    await expect(tab.get("column-rate")).to_have_text("0 of 2 passed")

    for view in ("tests", "results"):
        await tab.get(f"evals-view-{view}").click()
    await tab.send("Price of jam?")
    await expect(tab.get("verdict").last).to_have_attribute("data-verdict", "matched")
    assert "has been deleted" not in clerk.output, "A view that was left is still drawn."
    await tab.show_panel("observations")
    await tab.get("undo-correction").click()
    await expect(tab.get("correction")).to_have_count(0)


async def test_the_prompt_loop_leads_to_a_table(tab, clerk, tmp_path):
    await tab.open(clerk)
    await tab.send("Price of jam?")
    await tab.get("evals.edit_prompt").click()
    await expect(tab.get("variant-text")).to_have_value("Be a clerk.")
    await tab.get("variant-text").fill("Be a clerk. Say sir.")
    await tab.get("temperature").fill("0.2")
    await tab.shot("evals-prompt-form")
    await tab.get("prompt-run").dblclick()
    await expect(tab.get("attempt-answer").locator("ins")).to_contain_text("Sir!")
    await tab.shot("evals-prompt")
    assert (real_runs(clerk), clerk.provider.requests[-1]["temperature"]) == (["jam"], 0.2)

    await tab.reload()
    await tab.get("evals.edit_prompt").click()
    await expect(tab.get("attempt-copy")).to_have_attribute("data-copy", "Be a clerk. Say sir.")
    await tab.get("attempt-open").click()
    await expect(tab.get("session")).to_have_count(2)
    await tab.session_menu("compare.open")
    await expect(tab.get("setup-change")).to_contain_text(["Say sir.", "0.2"])
    await tab.shot("evals-compare")
    await tab.get("dialog-close").click()
    await tab.get("session").first.click()
    await tab.get("attempt-promote").click()

    await tab.get("table-add").click()
    await tab.get("variant-fault").click()
    await tab.page.get_by_role("option", name="lookup raises").click()
    await tab.shot("evals-column")
    await tab.get("variant-keep").click()
    await expect(tab.get("table-column")).to_have_count(3)
    sheet = tmp_path / "cases.csv"
    sheet.write_text("MESSAGE;answer_contains\nPrice of tea? 请告诉我价格;12\n", "gbk")
    async with tab.page.expect_file_chooser() as chooser:
        await tab.get("table-csv").click()
    await (await chooser.value).set_files(sheet)
    await expect(tab.get("encoding-preview")).to_contain_text("请告诉我价格")
    await tab.get("encoding-accept").click()
    await expect(tab.get("table-sheet").last).to_contain_text("cases.csv · 1 case")
    await tab.get("table-repeat").fill("3")
    await tab.get("table-lines").fill('q,__expected\nHi,"factuality: Is <b>kind</b>"')
    await expect(tab.get("table-preview")).to_contain_text("cannot apply: factuality")
    await tab.reload()
    await tab.show_panel("evals")
    await tab.get("evals-view-table").click()
    await expect(tab.get("table-case")).to_contain_text(["Is <b>kind</b>", "jam", "请告诉我价格"])
    await tab.shot("evals-preview")
    await tab.get("table-lines").fill("")
    await expect(tab.get("table-case")).to_have_count(2)
    await tab.shot("evals-form")
    await tab.get("table-start").click()
    await expect(tab.get("evals-plan")).to_contain_text("18 runs")
    await expect(tab.get("evals-plan")).to_contain_text("Tools really run: lookup")
    clerk.provider.queue("It is on me.", Reply("Wait for it.", gate=Gate()))
    await tab.get("confirm").click()
    await expect(tab.get("results-progress")).to_contain_text("1 of 18")

    clerk.restart()
    await tab.reload()
    tab.faults.clear()  # The socket's, while there was no server.
    await tab.show_panel("evals")
    await tab.get("evals-view-results").click()
    await tab.get("results-go-on").click()
    await expect(tab.get("evals-plan")).to_contain_text("17 runs")
    await tab.get("confirm").click()
    await expect(tab.get("results")).to_have_attribute("data-state", "done")
    await expect(tab.get("column").nth(1)).to_have_attribute("data-change", "unclear")
    await expect(tab.get("column").last).to_have_attribute("data-change", "worse")
    await tab.shot("evals-columns")
    await tab.get("cell").last.click()
    await expect(tab.get("run")).to_have_count(3)
    await tab.get("run").last.scroll_into_view_if_needed()
    await tab.shot("evals-table")
    await tab.get("results-more").click()
    async with tab.page.expect_download() as started:
        await tab.get("results-export").click()
    exported = (await (await started.value).path()).read_text("utf-8")
    assert "请告诉我价格" in exported and "Be a clerk. Say sir." in exported


async def test_renewing_an_outdated_test(tab, clerk):
    await tab.open(clerk)
    await tab.send("Price of oil?")
    await tab.get("evals.save_as_test").click()
    await tab.get("test-save").click()
    await expect(tab.get("evals-tools")).to_contain_text("No tool runs")
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "passed")
    agent = clerk.folder / "shop/agent.py"
    agent.write_text(agent.read_text("utf-8").replace('"oil": 58', '"oil": 5800'), "utf-8")
    await expect(tab.get("eval")).to_have_attribute("data-status", "stale")
    await tab.get("evals-mode").click()
    await tab.page.get_by_role("option", name="renew").click()
    await expect(tab.get("evals-tools")).to_contain_text("lookup")
    await tab.get("evals-run").click()
    await expect(tab.get("not-renewed")).to_contain_text("5800")
    await tab.shot("evals-renew")
    await tab.get("eval-accept").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "passed")


async def test_a_table_in_a_watched_folder_runs_the_command_on_screen(tab, serve):
    first, second = (f"{shlex.join(DESK)} {{message}}{more}" for more in ("", " --again"))
    with Provider() as provider:
        provider.respond = desk_model
        env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": provider.key}
        server = serve({"desk/watch.yaml": dump_yaml({"version": 1, "commands": [first]})}, env)
        await tab.open(server)
        await tab.send("A room in Oslo?")
        both = dump_yaml({"version": 1, "commands": [first, second]})
        (server.folder / "desk/watch.yaml").write_text(both, "utf-8")
        await tab.show_panel("evals")
        await tab.get("evals-view-table").click()
        await tab.get("table-lines").fill("A room in Rome?")
        await tab.get("table-repeat").fill("1")
        await tab.get("table-start").click()
        await expect(tab.get("evals-command")).to_contain_text(first)
        await tab.shot("evals-command")
        await tab.get("confirm").click()
        await expect(tab.get("results")).to_have_attribute("data-state", "done")
        await expect(tab.get("results-command")).not_to_contain_text("--again")

        await tab.get("new-session").click()
        await tab.get("evals-view-table").click()
        await tab.get("table-add").click()
        instruction = provider.requests[0]["messages"][0]["content"]
        await expect(tab.get("variant-text")).to_have_value(instruction)
