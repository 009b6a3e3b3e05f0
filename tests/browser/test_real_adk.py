"""Apps of the real google-adk package, in the page."""

import json

import pytest

from tests.support.adk_apps import ADK_ENV, adk_files
from tests.support.expecting import expect
from tests.support.provider import Gate, Provider, Reply, call
from tests.support.server import dotenv


@pytest.fixture(scope="module")
def adk(serve):
    with Provider() as provider:
        files = adk_files(provider, "brief", "shop")
        files["shop/agent.py"] += "\nclerk.model = 'gemini-2.5-flash'"
        case = {"query": "Tea?", "expected_tool_use": [], "reference": "No idea."}
        files["shop/tea.test.json"] = json.dumps([case])
        server = serve(files | {"shop/.env": dotenv(provider.env)}, ADK_ENV)
        server.provider = provider
        yield server


async def test_every_panel_fills_and_an_approval_outlives_a_restart(tab, adk):
    adk.provider.queue(
        [call("stock", item=item) for item in ("tea", "gold", "moon")],
        Reply("We have 417 packs of tea.", prompt_tokens=900, cached_tokens=768),
        call("refund", amount=30),
        "The user asked about tea, and for a refund.",
        "I refunded 30.",
    )
    await tab.open(adk, app="brief")
    await tab.send("What is in stock?")
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
    await expect(
        tab.get("observation").and_(tab.page.locator("[data-outcome=error]"))
    ).to_contain_text('{"error": "not sold here"}')
    experiment = tab.get("observation").first.get_by_test_id("lab.edit_and_rerun")
    await expect(experiment).to_be_enabled()
    await tab.show_panel("cache")
    await expect(tab.get("hit-rate")).to_contain_text("85%")
    await tab.get("cache-call").first.click()
    await tab.shot("adk-cache")
    await tab.show_panel("inspect")
    await expect(tab.get("inspect-call")).to_contain_text("Run the shop.")
    await tab.show_panel("graph")
    await expect(tab.get("panel-graph")).to_contain_text("clerk")

    await tab.show_panel("summaries")
    await tab.send("Refund 30")
    await expect(tab.get("summary")).to_contain_text("and for a refund")
    address = tab.page.url
    await tab.page.goto("about:blank")
    adk.restart()
    await tab.page.goto(address)
    await tab.connected()
    await tab.get("approve").click()
    await expect(tab.get("reply").last).to_contain_text("I refunded 30.")
    await tab.show_panel("observations")
    await tab.shot("adk-app")


async def test_stop_and_a_tool_that_raises(tab, adk):
    adk.provider.reset()
    adk.provider.queue(Reply("Half an answer", gate=Gate(after=1)), call("stock", item="bomb"))
    await tab.open(adk, app="brief")
    await tab.send("Hello", wait=False)
    await expect(tab.get("chat")).to_contain_text("Half")
    await tab.get("stop").click()
    await expect(tab.get("stopped")).to_be_visible()
    await expect(tab.get("reply")).to_contain_text("Half")

    await tab.send("Bomb?")
    await expect(tab.get("error")).to_contain_text("the shelf fell over")
    await expect(tab.get("observation")).to_have_attribute("data-outcome", "error")
    await tab.shot("adk-raised")


async def test_with_no_gemini_key_another_model_is_offered_and_the_turn_can_be_forked(tab, adk):
    adk.provider.reset()
    adk.provider.queue(call("stock", item="tea"), "We have 417.", "We have 5.")
    await tab.open(adk, app="shop")
    await expect(tab.get("model-picker")).to_have_attribute("data-model", "missing")
    await expect(tab.get("model-invitation")).to_contain_text("gemini-2.5-flash")
    await tab.shot("adk-offer")
    await tab.get("model-offer").click()
    await expect(tab.get("model-picker")).to_have_attribute("data-model", "real")
    await tab.send("Tea?")
    await tab.get("observation").get_by_test_id("lab.edit_and_rerun").click()
    await tab.get("fork-text").fill('{"count": 5}')
    await tab.get("fork-run").click()
    await expect(tab.get("reply").last).to_contain_text("We have 5.")
    assert adk.provider.requests[-1]["messages"][-1]["content"] == '{"count": 5}'
    await tab.shot("adk-fork")

    await tab.show_panel("evals")
    await expect(tab.get("eval")).to_contain_text("tea")
    await expect(tab.get("not-applied")).to_have_count(0)
    adk.provider.queue("No idea.")
    await tab.get("evals-mode").click()
    await tab.page.get_by_role("option").nth(2).click()
    await tab.get("eval-run").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "passed")
    await tab.shot("adk-evals")


async def test_resume_asks_for_the_model_that_a_restart_has_forgotten(tab, adk):
    adk.provider.reset()
    adk.provider.queue(call("refund", amount=30), Reply("Half", gate=Gate(after=1)), "Refunded.")
    await tab.page.goto("about:blank")
    adk.restart()
    await tab.open(adk, app="shop")
    await tab.get("model-offer").click()
    await expect(tab.get("model-picker")).to_have_attribute("data-model", "real")
    await tab.send("Refund 30")
    await expect(tab.get("request")).to_contain_text("Allow refund to run?")
    await expect(tab.get("request")).not_to_contain_text("FunctionResponse")
    await tab.get("approve").click()
    await expect(tab.get("chat")).to_contain_text("Half")
    address = tab.query
    await tab.page.goto("about:blank")
    adk.restart()
    await tab.open(adk, **address)
    await tab.get("resume").click()
    await expect(tab.get("model-use")).to_be_visible()
    await tab.shot("adk-resume-asks")
    await tab.get("model-use").click()
    await expect(tab.get("reply").last).to_contain_text("Refunded.")
    await expect(tab.get("tool-call")).to_have_count(1)


async def test_without_the_extra_the_card_gives_both_ways_forward(tab, serve):
    hider = "import sys\nsys.modules['google.adk'] = None\n"
    server = serve({"old/agent.py": hider + "from google.adk import Agent"})
    await tab.open(server, app="old")
    await expect(tab.get("app-error")).to_contain_text("pip install google-adk")
    await expect(tab.get("app-error")).to_contain_text("replace google.adk and google.genai")
