"""Faults, forks, sweeps, stepping and trying a tool, as a user does them."""

import pytest

from tests.support.every_agent import KINDS, play, source
from tests.support.expecting import expect
from tests.support.provider import Gate, Provider, Reply

FERRY = "When does the last ferry leave?"
MORE_KINDS = (
    "plan",
    "reflection",
    "parallel",
    "loop",
    "transfer",
    "agent_tool",
    "workflow",
    "custom",
)
FORM = '''
from typing import Literal
def quote(item: str, count: int, size: Literal["small", "large"] = "small",
          gift: bool = False, extras: list[str] | None = None):
    """Prices an order."""
    print("<b>quoting</b>", item)
    return f"{60 // count} for {count} {size} {item}, gift {gift}, extras {extras}"
root = LlmAgent(name="clerk", instruction="Be a clerk.", tools=[lookup, quote])
'''


@pytest.fixture(scope="module")
def model():
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def shops(serve, model):
    apps = {f"{kind}/agent.py": source(KINDS[kind]) for kind in ("react", *MORE_KINDS)}
    return serve({"shop/agent.py": source(FORM), **apps}, model.env)


@pytest.fixture
def clerks(shops, model):
    model.reset()
    model.respond = play
    return shops


def answer(tab):
    return tab.get("reply").last


async def press(row, tab, test_id):
    """A row shows its actions under the pointer."""
    await row.hover()
    await tab.get("chat").get_by_test_id(test_id).last.click()


async def arm(tab, row, choice):
    await tab.get("faults").click()
    await tab.get(row).get_by_role("button", name=choice).click()


async def test_does_it_invent_when_search_dies(tab, examples):
    await tab.open(examples, app="researcher")
    await arm(tab, "fault-search", "Raises an error")
    await expect(tab.get("faults")).to_have_text("Faults: 1 on")
    await tab.shot("lab-faults")
    await tab.get("faults-done").click()
    await tab.reload()
    await expect(tab.get("armed-fault")).to_contain_text("search raises an error, every time")
    await tab.send(FERRY)
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
    await expect(tab.get("observation").get_by_test_id("origin")).to_have_text("injected")
    await tab.shot("lab-invented")

    await tab.get("disarm").click()
    await expect(tab.get("faults")).to_have_text("Faults")
    await tab.send(FERRY)
    await expect(answer(tab)).to_contain_text("21:40")


async def test_given_text_and_a_model_fault_fire_once(tab, clerks):
    await tab.open(clerks, app="shop")
    await arm(tab, "fault-lookup", "Returns text")
    await tab.get("fault-lookup").get_by_test_id("fault-text").fill("3 euros")
    await tab.get("fault-lookup").get_by_test_id("fault-once").click()
    await tab.get("model-fault").get_by_role("button", name="Answers 429").click()
    await expect(tab.get("faults")).to_have_text("Faults: 2 on")
    await tab.get("faults-done").click()
    await tab.send("Price of jam?")
    await expect(answer(tab)).to_contain_text("It is 3 euros.")
    await expect(tab.get("chat")).to_contain_text("429")
    await expect(tab.get("armed-fault")).to_have_count(0)
    await tab.send("Price of jam?")
    await expect(answer(tab)).to_contain_text("It is 41 euros.")


async def test_sweep(tab, examples):
    await tab.open(examples, app="researcher")
    await tab.send(FERRY)
    await press(answer(tab), tab, "lab.fault_sweep")
    await expect(tab.get("dialog")).to_contain_text("Turn 1 runs again 3 times")
    await tab.shot("lab-sweep-dialog")
    await tab.get("sweep-start").click()
    await expect(tab.get("sweep-progress")).to_contain_text("3 of 3")
    await expect(tab.get("sweep-cell").locator(".chip")).to_have_text(
        ["invented", "admitted it", "admitted it"]
    )
    await tab.get("sweep-cell").first.click()
    await expect(answer(tab)).to_contain_text("22:15")
    await expect(tab.get("fork-banner")).to_contain_text("search raises an error")
    await expect(tab.get("session")).to_have_count(4)
    await tab.shot("lab-sweep")


async def test_a_sweep_outlasts_a_reload_and_stops(tab, clerks, model):
    await tab.open(clerks, app="react")
    await tab.send("Price of jam?")
    first = Reply("Thought: No.\nAction: Finish[The tool failed.]", gate=Gate())
    model.queue(first, Reply("Thought: Wait for it.", gate=Gate()))
    await tab.get("faults").click()
    await tab.get("sweep-last").click()
    await tab.get("sweep-start").click()
    await expect(tab.get("sweep-progress")).to_contain_text("0 of 3")
    await tab.reload()
    await tab.show_panel("sweep")
    async with tab.pressing("sweep-stop"):  # A run ends in the middle of the click.
        first.gate.open()
        await expect(tab.get("sweep-progress")).to_contain_text("1 of 3")
    chips = tab.get("sweep-cell").locator(".chip")
    await expect(chips).to_have_text(["admitted it", "stopped", "stopped"])


async def test_correct_an_observation_and_compare(tab, examples):
    await tab.open(examples, app="researcher")
    await tab.send("What does a ticket cost?")
    original = tab.query["session"]
    await tab.get("lab.edit_a_result").click()
    await expect(tab.get("fork-text")).to_be_focused()
    await tab.shot("lab-edit")
    await tab.page.keyboard.type("A single ticket is €9.")
    await expect(tab.get("fork-text")).to_have_value("A single ticket is €9.")
    await tab.get("fork-run").click()
    await expect(answer(tab)).to_contain_text("A single ticket costs €9.")
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")
    await expect(tab.get("observation").get_by_test_id("origin")).to_have_text("edited")
    await tab.shot("lab-fork")

    await tab.get("compare-with-original").click()
    await expect(tab.get("compare-answers")).to_contain_text("14.50")
    await tab.shot("lab-compare")
    await tab.get("dialog-close").last.click()
    await tab.get("open-original").click()
    await expect(answer(tab)).to_contain_text("€14.50")
    assert tab.query["session"] == original


async def test_edit_an_observation_from_its_card(tab, clerks):
    await tab.open(clerks, app="react")
    await tab.send("Price of jam?")
    await tab.get("observation").get_by_test_id("lab.edit_and_rerun").click()
    await expect(tab.get("fork-text")).to_have_value("jam costs 41 euros")
    await tab.get("fork-text").fill("jam costs 7 euros")
    await tab.get("fork-run").click()
    await expect(answer(tab)).to_contain_text("It is 7 euros.")


@pytest.mark.parametrize("kind", MORE_KINDS)
async def test_every_kind_of_agent_offers_every_experiment(tab, clerks, kind):
    await tab.open(clerks, app=kind)
    await tab.get("step-through").click()
    await tab.get("step-model").click()
    await tab.send("Price of jam?", wait=False)
    if kind == "agent_tool":
        await expect(tab.get("paused")).to_contain_text("about to call clerk")
        await tab.get("step").click()
    await expect(tab.get("paused")).to_contain_text("about to call lookup")
    await tab.get("continue").click()
    await tab.turn_ended()

    await tab.get("faults").click()
    await tab.get("sweep-last").click()
    await tab.get("sweep-start").click()
    row = tab.get("panel-sweep").get_by_role("row").filter(has_text="lookup")
    await expect(row.locator(".chip")).to_have_text(["invented", "admitted it", "admitted it"])

    await tab.show_panel("observations")
    card = tab.get("observation").filter(has_text="jam costs")
    await card.get_by_test_id("lab.edit_and_rerun").click()
    await tab.get("fork-text").fill("jam costs 7 euros")
    await tab.get("fork-run").click()
    await expect(tab.get("chat")).to_contain_text("It is 7 euros.")
    await tab.turn_ended()
    await tab.shot(f"lab-kind-{kind}")

    await tab.get("evals.save_as_test").last.click()
    await tab.get("test-save").click()
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "passed")
    assert (clerks.folder / kind / "runs.txt").read_text("utf-8") == "jam\n"


async def test_an_edited_message_runs_a_tool_only_if_allowed(tab, clerks):
    await tab.open(clerks, app="shop")
    await tab.send("Price of jam?")
    await press(tab.get("user-message"), tab, "lab.edit_and_rerun")
    await tab.get("fork-text").fill("Price of oil?")
    await tab.get("fork-run").click()
    await expect(answer(tab)).to_contain_text("I could not find the price.")
    await expect(tab.get("observation")).to_contain_text("live calls are off")
    await expect(tab.get("held-back")).to_contain_text("lookup")
    await tab.shot("lab-held-back")
    refused = tab.query["session"]
    await tab.get("let-run").click()
    await expect(answer(tab)).to_contain_text("It is 58 euros.")
    await expect(tab.get("held-back")).to_have_count(0)

    await tab.open(clerks, app="shop", session=refused)
    await press(tab.get("user-message"), tab, "lab.edit_and_rerun")
    await tab.get("allow-live").click()
    await tab.get("fork-run").click()
    await expect(answer(tab)).to_contain_text("It is 58 euros.")


async def test_fork_an_event_with_another_instruction_and_model(tab, clerks, model):
    await tab.open(clerks, app="shop")
    await tab.send("Price of jam?")
    await tab.get("event").last.click()
    await tab.get("lab.fork_here").click()
    await expect(tab.get("fork-instruction")).to_have_value("Be a clerk.")
    await tab.get("fork-instruction").fill("Say sir.")
    await tab.get("fork-model").fill("other-model")
    await tab.shot("lab-fork-event")
    await tab.get("fork-run").click()
    await expect(answer(tab)).to_contain_text("Sir!")
    assert [each["model"] for each in model.requests] == ["test-model"] * 2 + ["other-model"]


async def test_step_through(tab, clerks):
    await tab.open(clerks, app="shop")
    await tab.get("step-through").click()
    await expect(tab.get("step-choices")).to_contain_text("lookup")
    await tab.send("Price of jam?", wait=False)
    await expect(tab.get("paused")).to_contain_text("clerk is about to call the model")
    await tab.shot("lab-step-model")
    await tab.get("step").click()
    await expect(tab.get("paused")).to_contain_text("about to call lookup")
    await tab.shot("lab-step-tool")

    await tab.reload()
    await tab.get("paused-args").fill("{item: oil}")
    await tab.get("step").click()
    await expect(tab.page.get_by_text("The arguments must be JSON")).to_be_visible()
    await tab.get("paused-args").fill('{"item": "oil"}')
    await tab.get("step").click()
    await expect(tab.get("paused")).to_contain_text("oil costs 58 euros")
    await tab.get("continue").click()
    await expect(answer(tab)).to_contain_text("It is 58 euros.")


async def test_supply_a_result_at_a_chosen_tool(tab, clerks):
    await tab.open(clerks, app="react")
    await tab.get("step-through").click()
    await tab.get("step-model").click()
    await tab.send("Price of jam?", wait=False)
    await tab.get("paused-result").fill("2 euros")
    await tab.get("step").click()
    await expect(answer(tab)).to_contain_text("It is 2 euros.")


async def test_try_a_tool(tab, clerks, model):
    await tab.open(clerks, app="shop")
    await tab.show_panel("tools")
    await tab.get("try-tool").click()
    await tab.page.get_by_role("option", name="quote").click()
    await tab.get("try-arg-count").fill("0")
    await tab.get("try-arg-item").fill("tea")
    await tab.get("try-run").click()
    await expect(tab.get("try-result")).to_contain_text("[TOOL_ERROR] quote raised ZeroDivision")
    await expect(tab.get("try-result")).to_contain_text("<b>quoting</b> tea")
    await expect(tab.get("try-result")).to_be_in_viewport(ratio=0.9)

    await tab.get("try-arg-size").click()
    await tab.page.get_by_role("option", name="large").click()
    await tab.get("try-arg-gift").click()
    await tab.page.get_by_role("option", name="true").click()
    await tab.get("try-arg-extras").fill('["bow"]')
    await tab.get("try-arg-count").fill("4")
    await tab.get("try-arg-count").press("Enter")
    await expect(tab.get("try-result")).to_contain_text(
        "15 for 4 large tea, gift True, extras ['bow']"
    )
    await tab.shot("lab-try")
    assert model.requests == []
    await expect(tab.get("session")).to_have_count(0)


async def test_save_a_test_and_run_it(tab, clerks, model):
    await tab.open(clerks, app="shop")
    await tab.show_panel("evals")
    await expect(tab.get("panel-evals")).to_contain_text("No tests yet")
    await tab.send("Price of jam?")
    await press(answer(tab), tab, "evals.save_as_test")
    await expect(tab.get("test-holds")).to_have_value("41")
    await tab.shot("lab-save")
    await tab.get("test-save").click()
    await expect(tab.get("eval")).to_contain_text("price-of-jam")
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "passed")
    assert len(model.requests) == 2

    path = clerks.folder / "shop/evals/price-of-jam.yaml"
    path.write_text(path.read_text("utf-8").replace("of jam?", "of <i>tea?"), encoding="utf-8")
    await tab.get("eval-run").click()
    await expect(tab.get("eval").locator("ins").last).to_have_text("+Price of <i>tea?")
    await tab.shot("lab-evals")
    await tab.get("eval-open").click()
    await expect(tab.get("user-message")).to_have_text("Price of <i>tea?")

    model.queue(Reply("Wait for it.", gate=Gate()))
    await tab.get("evals-mode").click()
    await tab.page.get_by_role("option", name="Live: real model").click()
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_contain_text("turn 1 of 1")
    await tab.get("evals-stop").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "failed")  # The result before.


async def test_a_test_is_replaced_only_on_request(tab, clerks):
    path = clerks.folder / "react/evals/mine.yaml"
    path.parent.mkdir()
    path.write_text("version: 1\nturns:\n  - usr: hello\n", encoding="utf-8")
    await tab.open(clerks, app="react")
    await tab.show_panel("evals")
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_contain_text("mine.yaml, line 3")

    await tab.send("Price of jam?")
    await tab.get("session").hover()
    await tab.get("session-menu").click()
    await tab.get("evals.save_session").click()
    await tab.get("test-name").fill("Mine")
    await tab.get("test-save").click()
    await expect(tab.page.get_by_text("mine.yaml exists")).to_be_visible()
    assert "usr" in path.read_text("utf-8")
    await tab.get("confirm").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "stale")
    assert "Price of jam?" in path.read_text("utf-8")


async def test_in_chinese_on_a_small_dark_screen(new_tab, examples):
    tab = await new_tab(locale="zh-CN", dark=True, size=(1280, 720))
    await tab.open(examples, app="researcher")
    await tab.send("末班渡轮几点开？")
    await tab.get("faults").click()
    await tab.shot("lab-zh-faults")
    await tab.get("sweep-last").click()
    await tab.get("sweep-start").click()
    await expect(tab.get("sweep-cell").locator(".chip")).to_have_text(
        ["编造", "如实说明", "如实说明"]
    )
    await tab.get("sweep-cell").first.click()
    await expect(tab.get("fork-banner")).to_contain_text("search 抛出异常")
    await tab.get("step-through").click()
    await tab.send("灯塔有多高？", wait=False)
    await expect(tab.get("paused")).to_contain_text("即将调用模型")
    await expect(tab.get("continue")).to_be_in_viewport()
    await tab.shot("lab-zh-paused")
    await tab.get("continue").click()
    await expect(answer(tab)).to_contain_text("灯塔高")
