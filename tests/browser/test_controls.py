"""The page's controls, on tools that count their runs: each runs only when the user expects it."""

import asyncio

import pytest

from tests.support.expecting import expect
from tests.support.hosts import until
from tests.support.provider import Gate, Provider, Reply, call, error
from tests.support.store import STORE_APPS, obey, runs_in

BOTH = "place_order tea, send_email ann"
RAN_BOTH = ["place_order tea", "send_email ann"]
SLOW_TO_LOAD = {
    "tardy/about.yaml": "prompts: [Hello]",
    "tardy/agent.py": """
        import os, time, webui
        while not os.path.exists(f"{os.path.dirname(__file__)}/../go"):
            time.sleep(0.01)
        root_agent = webui.LlmAgent(name="tardy", description="Loaded at last.")
    """,
}


@pytest.fixture(scope="module")
def _stores(serve):
    with Provider() as provider:
        server = serve(STORE_APPS | SLOW_TO_LOAD, provider.env)
        server.provider = provider
        yield server


@pytest.fixture
def stores(_stores):
    _stores.provider.reset()
    _stores.provider.respond = obey
    for left in (*_stores.folder.glob("*/runs.txt"), *_stores.folder.glob("*/shipped")):
        left.unlink()
    return _stores


def runs(server, app="store"):
    return runs_in(server.folder / app)


def answer(tab):
    return tab.get("reply").last


async def double_click(tab, test_id):
    """As a hand does it: the page has had time to put something else under the pointer."""
    await tab.get(test_id).last.click()
    await asyncio.sleep(0.3)
    await tab.page.mouse.down(click_count=2)
    await tab.page.mouse.up(click_count=2)


async def save_code(tab, server):
    source = server.folder / "store" / "agent.py"
    source.write_text(source.read_text("utf-8") + "# saved\n", "utf-8")
    await expect(tab.get("reloaded")).to_be_visible()


async def test_retry_goes_on_from_a_failed_model_call_or_asks(tab, stores):
    order = call("place_order", item="tea")
    stores.provider.queue(order, "Done.", error(400, "Not now."))
    await tab.open(stores, app="line")
    await tab.send("place_order tea")
    await double_click(tab, "common.retry")
    await expect(answer(tab)).to_have_text("Reported.")
    assert runs(stores, "line") == ["place_order tea"]

    stores.provider.queue(order, *[call("no_such")] * 5)
    await tab.open(stores, app="store")
    await tab.send("place_order tea")
    await double_click(tab, "common.retry")
    await expect(tab.get("dialog")).to_contain_text(": place_order.")
    await tab.shot("controls-ask")
    await tab.page.keyboard.press("Enter")  # Cancel has the focus.
    await expect(tab.get("dialog")).to_have_count(0)
    await expect(tab.get("rewind-mark")).to_have_count(0)
    await tab.get("common.retry").click()
    await double_click(tab, "confirm")
    await expect(answer(tab)).to_have_text("Ordered tea.")
    assert runs(stores) == ["place_order tea"] * 2


async def test_retry_goes_on_from_a_workflows_step_and_a_fork_holds_one_back(tab, stores):
    await tab.open(stores, app="flow")
    await tab.send("tea")
    (stores.folder / "flow" / "shipped").touch()
    await tab.get("common.retry").click()
    await expect(tab.get("dialog")).to_contain_text(": deliver.")
    await tab.get("confirm").click()
    await expect(tab.get("chat")).to_contain_text("Delivered tea.")
    await tab.shot("controls-step-retried")

    await tab.get("user-message").hover()
    await tab.get("chat").get_by_test_id("lab.edit_and_rerun").first.click()
    await tab.get("fork-text").fill("jam")
    await tab.get("fork-run").click()
    await expect(tab.get("held-back")).to_contain_text("charge")
    await tab.shot("controls-step-held")
    assert runs(stores, "flow") == ["charge tea"]
    await tab.get("let-run").click()
    await expect(tab.get("chat")).to_contain_text("Delivered jam.")
    assert runs(stores, "flow") == ["charge tea", "charge jam"]


async def test_step_takes_two_quick_clicks_for_one_and_says_what_will_happen(tab, stores):
    await tab.open(stores, app="store")
    await tab.get("step-through").click()
    await tab.get("step-model").click()
    await tab.send(BOTH, wait=False)
    await expect(tab.get("paused-outlook")).to_contain_text("Leave empty to run the tool")
    # The page itself clicks again, as soon as there is a new button to click.
    await tab.get("step").evaluate(
        """first => new Promise(done => {
            first.click()
            const timer = setInterval(() => {
                const next = document.querySelector("[data-testid=step]")
                if (next && next !== first) { clearInterval(timer); next.click(); done() }
            }, 5)
        })"""
    )
    await expect(tab.get("step")).to_be_enabled()
    await expect(tab.get("paused")).to_contain_text("send_email")
    assert runs(stores) == ["place_order tea"]
    await tab.get("continue").click()
    await expect(answer(tab)).to_contain_text("Mailed ann.")

    await tab.get("user-message").hover()
    await tab.get("chat").get_by_test_id("lab.edit_and_rerun").first.click()
    await tab.get("fork-text").fill("place_order jam")
    await tab.get("fork-run").click()
    await expect(tab.get("paused-outlook")).to_contain_text("tools are off in this fork")
    await tab.shot("controls-outlook")
    await tab.get("paused-args").fill('{"item": "tea"}')
    await expect(tab.get("paused-outlook")).to_contain_text("reuse the recorded result")
    await tab.get("step").click()
    await expect(answer(tab)).to_have_text("Ordered tea.")
    await tab.get("step-model").click()
    await tab.get("step-through").click()
    assert runs(stores) == RAN_BOTH


async def test_a_sweep_follows_a_run_that_is_approved(tab, stores):
    await tab.open(stores, app="store")
    await tab.send("place_order tea")
    stores.provider.queue(*[call("refund", item="tea")] * 3)
    await tab.get("faults").click()
    await tab.get("sweep-last").click()
    await tab.get("sweep-start").click()
    chips = tab.get("sweep-cell").locator(".chip")
    await expect(chips).to_have_text(["waits for you"] * 3)
    await expect(tab.get("sweep-progress")).to_contain_text("0 of 3")
    await tab.get("sweep-cell").first.click()
    await tab.get("approve").click()
    await expect(tab.get("sweep-progress")).to_contain_text("1 of 3")
    await expect(tab.get("sweep-cell").first).to_contain_text("Refunded tea.")
    await tab.shot("controls-sweep-approved")


async def test_a_stopped_tools_late_result_is_shown_and_used(tab, stores):
    await tab.open(stores, app="store")
    await tab.get("composer").fill("ship tea")
    await double_click(tab, "send")
    await until(lambda: runs(stores))
    await expect(tab.get("stopped")).to_have_count(0)
    await tab.get("stop").click()
    await tab.get("resume").click()
    await expect(tab.get("dialog")).to_contain_text("ship")
    await tab.get("cancel").click()
    (stores.folder / "store" / "shipped").touch()
    await expect(tab.get("notice")).to_contain_text("Shipped tea")
    await expect(tab.get("tool-call")).to_have_attribute("data-outcome", "ok")
    await tab.shot("controls-late")
    await tab.get("resume").click()
    await expect(answer(tab)).to_contain_text("Shipped tea")
    assert runs(stores) == ["ship tea"]


async def test_an_approval_asks_before_it_repeats_a_call_that_was_stopped(tab, stores):
    stores.provider.queue([call("ship", item="tea"), call("refund", item="jam")])
    await tab.open(stores, app="careful")
    await tab.send("Both, please.")
    await tab.get("approve").first.click()
    await until(lambda: runs(stores, "careful"))
    await tab.get("stop").click()
    await expect(tab.get("stopped")).to_be_visible()
    await tab.get("approve").click()
    await expect(tab.get("dialog")).to_contain_text(": ship.")
    (stores.folder / "careful" / "shipped").touch()
    await expect(tab.get("notice")).to_be_visible()
    await tab.get("confirm").click()
    await expect(answer(tab)).to_contain_text("Refunded jam.")
    assert runs(stores, "careful") == ["ship tea", "refund jam"]


async def test_stepping_releases_one_call_a_press_and_outlasts_a_kill(tab, stores):
    await tab.open(stores, app="store")
    await tab.get("step-through").click()
    await tab.get("step-model").click()
    await tab.send(f"{BOTH}, refund tea", wait=False)
    await tab.get("paused-args").fill('{"item": "jam"}')
    await double_click(tab, "step")
    await expect(tab.get("tool-call").first).to_contain_text('place_order("jam")')
    await expect(tab.get("chat").get_by_test_id("edited-arguments")).to_be_visible()
    await tab.shot("controls-edited")
    await tab.reload()
    await expect(tab.get("paused")).to_contain_text("send_email")
    assert runs(stores) == ["place_order jam"]

    address = tab.query
    await tab.page.goto("about:blank")
    stores.restart()
    await tab.open(stores, **address)
    await tab.get("resume").click()
    await expect(tab.get("paused")).to_contain_text("send_email")
    await tab.get("step").click()
    await expect(tab.get("approve")).to_be_enabled()
    await tab.get("approve").evaluate("button => { button.click(); button.click() }")
    await expect(tab.get("paused")).to_contain_text("refund")
    await tab.get("step").click()
    await expect(answer(tab)).to_contain_text("Refunded tea.")
    await expect(tab.page.locator(".toast")).to_have_count(0)
    assert runs(stores) == ["place_order jam", "send_email ann", "refund tea"]


async def test_a_fork_keeps_every_typed_edit_through_new_code_and_an_import(tab, stores, tmp_path):
    await tab.open(stores, app="store")
    stores.provider.queue(call("place_order", item="gold"), call("send_email", to="ann"), "42.")
    await tab.send(BOTH)
    await tab.get("lab.edit_a_result").click()
    for text, next_result in (("Sold out.", "send_email"), ("Bounced.", "place_order")):
        await tab.get("fork-text").fill(text)
        await tab.get("fork-call").click()
        await tab.page.get_by_role("option", name=next_result).click()
        await expect(tab.get("fork-text")).not_to_have_value(text)
    await expect(tab.get("fork-text")).to_have_value("Sold out.")
    await expect(tab.get("also-edited")).to_contain_text("send_email")
    await tab.shot("controls-two-edits")
    await double_click(tab, "fork-run")
    await expect(answer(tab)).to_have_text("Sold out. Bounced.")

    await save_code(tab, stores)
    await double_click(tab, "run-again")
    await expect(tab.get("reply")).to_have_text(["Sold out. Bounced."] * 2)
    await expect(tab.get("rewind-mark")).to_have_count(1)
    assert runs(stores) == ["send_email ann"]

    exported, first_id = await tab.download("library.export", tmp_path), tab.query["session"]
    await tab.get("session-import").click()
    await tab.page.locator(".library-upload input").set_input_files(exported)
    await tab.page.wait_for_url(lambda url: first_id not in url)
    await expect(tab.get("fork-banner")).to_contain_text("result edited")
    await expect(tab.get("compare-with-original")).to_be_visible()


async def test_a_replay_offers_no_re_run(tab, stores):
    await tab.open(stores, app="store")
    await tab.send("place_order tea")
    await tab.send("send_email ann")
    await tab.session_menu("replay.title")
    await tab.get("replay-forward").click()
    await save_code(tab, stores)
    await expect(tab.get("run-again")).to_be_hidden()
    await tab.get("leave-replay").click()
    await tab.get("run-again").click()
    await expect(tab.get("dialog")).to_contain_text(": send_email.")
    await tab.get("confirm").click()
    await expect(tab.get("reply")).to_have_count(3)
    assert runs(stores) == [*RAN_BOTH, "send_email ann"]


async def test_letting_tools_run_keeps_the_original_and_the_armed_fault(tab, stores):
    await tab.open(stores, app="store")
    await tab.send("Hello")
    original = tab.query["session"]
    await tab.get("faults").click()
    await tab.get("fault-send_email").get_by_role("button", name="Returns nothing").click()
    await tab.get("faults-done").click()
    await tab.get("user-message").hover()
    await tab.get("chat").get_by_test_id("lab.edit_and_rerun").click()
    await tab.get("fork-text").fill(BOTH)
    await expect(tab.get("armed-too")).to_contain_text("send_email")
    await tab.get("fork-run").click()
    await double_click(tab, "let-run")
    await expect(answer(tab)).to_contain_text("Ordered tea. [TOOL_EMPTY]")
    await expect(tab.get("fork-banner")).to_contain_text("message edited, tools allowed to run")
    await tab.get("compare-with-original").click()
    await expect(tab.get("dialog")).to_contain_text("First sessionHello")
    await expect(tab.get("dialog")).not_to_contain_text("live calls are off")
    await tab.get("dialog-close").click()
    await tab.get("open-original").click()
    await tab.page.wait_for_url(lambda url: original in url)
    assert runs(stores) == ["place_order tea"]


async def test_a_second_enter_tries_no_tool_again(tab, stores):
    await tab.open(stores, app="store")
    await tab.show_panel("tools")
    await tab.get("try-arg-item").fill("tea")
    for _ in range(2):
        await tab.page.keyboard.press("Enter")
    await expect(tab.get("try-result")).to_contain_text("Ordered tea.")
    await tab.get("try-arg-item").fill("jam")
    await tab.page.keyboard.press("Enter")
    await expect(tab.get("try-result")).to_contain_text("Ordered jam.")
    assert runs(stores) == ["place_order tea", "place_order jam"]


async def test_a_click_holds_though_the_app_loads_in_the_middle_of_it(tab, stores):
    stores.provider.queue("Hi.")
    await tab.open(stores, app="tardy")
    async with tab.pressing("prompt"):
        (stores.folder / "go").touch()
        await expect(tab.get("welcome")).to_contain_text("Loaded at last.")
    await expect(answer(tab)).to_contain_text("Hi.")


async def test_shared_state_is_current_and_a_sweep_stays_with_its_session(new_tab, stores):
    tab, other = await new_tab(), await new_tab()
    other.user = tab.user
    await other.open(stores, app="store")
    await other.send("Hello")
    await other.show_panel("state")
    await tab.open(stores, app="store")
    await tab.send("place_order tea")
    await expect(other.get("state-values")).to_contain_text("tea")
    await other.get("new-session").click()
    await expect(other.get("welcome")).to_be_visible()
    await tab.send("place_order jam")
    await expect(other.get("state-values")).to_contain_text("jam")

    await tab.get("verdict").last.hover()
    await tab.get("lab.fault_sweep").last.click()
    await double_click(tab, "sweep-start")
    await expect(tab.get("sweep-progress")).to_contain_text("3 of 3")
    await tab.get("sweep-cell").first.click()
    await expect(tab.get("fork-banner")).to_be_visible()
    await expect(tab.get("sweep-session")).to_have_text("place_order tea")
    await tab.shot("controls-sweep")
    await tab.get("new-session").click()
    await expect(tab.get("sweep-cell")).to_have_count(0)


async def test_after_a_kill_the_graph_shows_how_far_it_came(tab, stores):
    async def expect_states(**states):
        for name, state in states.items():
            node = tab.page.locator(f"[data-name={name}]")
            await expect(node).to_have_attribute("data-state", state)

    addresses = {}
    for app, done in (("own", []), ("line", [call("place_order", item="tea"), "Done."])):
        stores.provider.queue(*done, Reply("Half a reply", gate=Gate()))
        await tab.open(stores, app=app)
        await tab.send("place_order tea", wait=False)
        await expect(tab.get("streaming").last).to_contain_text("Half")
        addresses[app] = tab.query
    await tab.show_panel("graph")
    await expect_states(clerk="finished", place_order="finished", reporter="running")
    await expect(tab.page.locator("[data-active=true]")).to_have_attribute("data-name", "reporter")
    await tab.page.goto("about:blank")
    stores.restart()

    await tab.open(stores, **addresses["own"])
    await expect(tab.get("no-resume")).to_contain_text("resumability_config")
    await tab.shot("controls-no-resume")
    await tab.open(stores, **addresses["line"])
    await tab.show_panel("graph")
    await expect_states(clerk="finished", reporter="unfinished")
    await tab.shot("controls-graph")
    await tab.get("resume").click()
    await expect_states(line="finished", reporter="finished")
    assert runs(stores, "line") == ["place_order tea"]
