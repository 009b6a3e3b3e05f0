"""The Summaries, Cache, Inspect, Context and Compare views."""

import json

import pytest

from tests.support.expecting import expect
from tests.support.provider import Provider, Reply, call, error

HOSTILE = '<img src="http://127.0.0.1:9/x" onerror="document.title=1" class="planted">'

APPS = {
    "clock/agent.py": f"""
from itertools import count
from webui import App, ContextCacheConfig, LlmAgent

ticks = count(1001)

def lookup(query: str) -> str:
    '''Looks up {HOSTILE}.'''
    return query

def instruction(_):
    return f'Sell tickets.\\n{HOSTILE} Tick {{next(ticks)}} now.\\nBe brief.'

agent = LlmAgent(name="seller", instruction=instruction, tools=[lookup])
app = App(name="clock", root_agent=agent, context_cache_config=ContextCacheConfig())
""",
    "custom/agent.py": """
from webui import LlmAgent
from webui.runtime.models import BaseLlm, LlmResponse
from webui.runtime.types import Content

class Parrot(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=Content.from_text("Hello.", role="model"))

root_agent = LlmAgent(name="parrot", model=Parrot(model="parrot"))
""",
    "forgetful/agent.py": """
from webui import App, EventsCompactionConfig, LlmAgent

def fares() -> str:
    raise OSError("the fare table is down")

compaction = EventsCompactionConfig(
    compaction_interval=1, overlap_size=0, token_threshold=5000, event_retention_size=2
)
agent = LlmAgent(name="planner", instruction="Plan trips.", tools=[fares])
app = App(name="forgetful", root_agent=agent, events_compaction_config=compaction)
""",
}


@pytest.fixture(scope="module")
def endpoint():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(serve, endpoint):
    return serve(APPS, env=endpoint.env)


@pytest.fixture
def model(endpoint):
    endpoint.reset()
    return endpoint


async def assert_inert(tab, view):
    await expect(view).to_contain_text("onerror=")
    await expect(tab.page.locator(".planted")).to_have_count(0)


async def test_the_cache_panel_points_at_the_line_that_ruins_the_cache(tab, server, model):
    model.queue(*(Reply("Hi", prompt_tokens=2000, cached_tokens=n) for n in (0, 0, 1920)))
    await tab.open(server, app="clock")
    await tab.show_panel("cache")
    await expect(tab.get("panel-cache")).to_contain_text("No model call yet")
    for message in ("one", "two", "three"):
        await tab.send(message)

    await expect(tab.get("hit-rate")).to_have_text("Hit rate 32%")
    await expect(tab.get("call-chart").get_by_role("button")).to_have_count(3)
    hit = tab.page.locator("[data-testid=cache-call][data-result=hit]")
    await expect(hit).to_contain_text("1,920 of 2,000")
    await expect(hit).to_contain_text("provider-managed")
    why = tab.get("cache-why")
    await expect(why).to_have_attribute("data-cause", "instruction")
    await expect(why).to_contain_text("line 2 of the instruction")
    before, after = [int(await why.locator(tag).inner_text()) for tag in ("del", "ins")]
    assert after == before + 1
    await assert_inert(tab, why)

    await tab.get("call-chart").get_by_role("button").first.click()
    await expect(why).to_have_attribute("data-cause", "first")


async def test_a_count_that_is_not_reported_is_not_zero(tab, server, model):
    model.queue(Reply("Hi", prompt_tokens=2000, cached_tokens=None))
    await tab.open(server, app="clock")
    await tab.send("one")
    await tab.show_panel("cache")
    await expect(tab.get("cache-call")).to_have_attribute("data-result", "unreported")
    await expect(tab.get("panel-cache")).not_to_contain_text("%")


async def test_a_summary_shows_what_it_lost_and_a_failed_one_says_so(tab, server, model):
    model.queue(call("fares"), "Noted.", f"The user travels for 5 days. {HOSTILE}")
    await tab.open(server, app="forgetful")
    await tab.show_panel("summaries")
    await tab.send(f"I go for 5 days with Ingrid. My budget is 2,400 euros. {HOSTILE}")

    await expect(tab.get("summary")).to_contain_text("Turn 1")
    await expect(tab.get("summary")).to_contain_text("tokens (estimated)")
    lost = tab.get("summary-lost")
    await expect(lost.locator("mark")).to_have_text(["2,400", "Ingrid"])
    await expect(lost).to_contain_text("That fares failed")
    originals = tab.get("summary-originals")
    await originals.locator("summary").click()
    await expect(originals.get_by_text("the fare table is down")).to_be_visible()
    await assert_inert(tab, originals)

    model.queue("Fine.", error(400, f"no summaries today {HOSTILE}"))
    await tab.send("Thanks, and please go on with the rest of the plan for me. " * 5)
    await expect(tab.get("summary-failed")).to_contain_text("no summaries today")
    await assert_inert(tab, tab.get("summary-failed"))


async def test_inspect_shows_the_exact_request_its_changes_and_the_attempts(tab, server, model):
    slow_down = error(429, f"slow down {HOSTILE}", headers={"retry-after": "0"})
    model.queue(call("lookup", query=HOSTILE), slow_down, Reply("Done.", prompt_tokens=777))
    await tab.open(server, app="clock")
    await tab.send("Find it")
    await tab.show_panel("cache")
    await tab.get("call-chart").get_by_role("button").last.click()
    await tab.show_panel("inspect")

    await expect(tab.get("call-facts")).to_contain_text("777")
    await expect(tab.get("entry-json")).to_contain_text('"attempts": 2')
    await expect(tab.get("request-message")).to_have_count(4)
    await expect(tab.get("request-tool")).to_contain_text('"query"')
    body = tab.get("inspect-call")
    await assert_inert(tab, body)

    await tab.get("inspect-json").click()
    await expect(body).to_contain_text("as it was sent")
    assert json.loads(await body.locator(".raw").inner_text()) == model.requests[-1]
    async with tab.page.expect_download() as download:
        await body.get_by_text("Download JSON").click()
    saved = await (await download.value).path()
    assert json.loads(saved.read_text(encoding="utf-8")) == model.requests[-1]

    await tab.get("inspect-changes").click()
    await expect(body.locator("ins").last).to_contain_text("lookup(")
    await assert_inert(tab, body)

    await tab.get("inspect-response").click()
    await expect(tab.get("attempt")).to_contain_text("Attempt 1 failed")
    await assert_inert(tab, body)

    await tab.get("inspect-curl").click()
    await expect(body).to_contain_text("Bearer $LLM_API_KEY")
    await expect(body).not_to_contain_text(model.key)
    await tab.get("copy-request").click()
    assert (await tab.page.evaluate("navigator.clipboard.readText()")).startswith("curl --url")
    await assert_inert(tab, body)


async def test_a_request_that_was_not_seen_on_the_wire_is_labelled(tab, server):
    await tab.open(server, app="custom")
    await tab.send("Hi")
    await tab.show_panel("cache")
    await tab.get("cache-call").click()
    await tab.show_panel("inspect")
    await expect(tab.get("request-rebuilt")).to_be_visible()
    await tab.get("inspect-json").click()
    await expect(tab.get("inspect-call").locator(".card")).to_contain_text("Rebuilt from")
    await tab.get("inspect-curl").click()
    await expect(tab.get("inspect-call")).to_contain_text("no curl command")


async def test_the_context_chart_splits_each_prompt_and_prices_give_a_cost(tab, server, model):
    reply = Reply("Noted.", prompt_tokens=1000, cached_tokens=0)
    model.queue(reply, "They want a trip.", reply, "They still want a trip.")
    await tab.open(server, app="forgetful")
    await tab.send("Plan a trip")
    await tab.show_panel("summaries")
    await expect(tab.get("summary")).to_have_count(1)
    await tab.send("Go on, and take your time over all of it")
    await expect(tab.get("summary")).to_have_count(2)
    await tab.show_panel("context")

    panel = tab.get("panel-context")
    await expect(tab.get("threshold")).to_contain_text("5,000")
    await expect(panel.locator(".compaction-mark")).to_have_count(1)
    await expect(panel.locator(".call-column .part-summaries")).to_have_count(1)
    await expect(panel).to_contain_text("estimate")
    await expect(tab.get("cost")).to_have_count(0)

    await tab.get("set-prices").click()
    await tab.get("price-input").fill("cheap")
    await tab.get("save-prices").click()
    await expect(tab.page.get_by_text("cannot be read")).to_be_visible()
    await tab.get("price-input").fill("1000000")
    await tab.get("price-output").fill("0")
    await tab.get("save-prices").click()
    prompt_tokens = await panel.locator("td").nth(1).inner_text()
    await expect(tab.get("cost")).to_have_text(f"{prompt_tokens.replace(',', '')}.0000")


async def test_two_sessions_are_compared_from_where_they_diverge(tab, server, model):
    for result, answer in (("", "It costs 14 euros."), (f"9 {HOSTILE}", "It costs 9 euros.")):
        model.queue(call("lookup", query=result), answer)
        await tab.open(server, app="clock", userId="comparer")
        await tab.send("The fare?")
    await tab.show_panel("compare")
    await tab.get("compare").click()

    await expect(tab.get("divergence").locator(".card").first).to_contain_text('"query": ""')
    answers = tab.get("compare-answers")
    await expect(answers.locator("del:visible")).to_have_text("14")
    await expect(answers.locator("ins:visible")).to_have_text("9")
    await expect(answers.locator(".chip")).to_have_text(["unverified", "matched"])
    await expect(tab.get("compare-totals")).to_have_count(2)
    await assert_inert(tab, tab.get("comparison"))

    await tab.get("compare-left").click()
    await tab.page.get_by_role("option").first.click()
    await expect(tab.get("comparison")).to_contain_text("say and do the same")


async def test_the_examples_show_the_ruinous_line_and_the_lost_fact_unasked(tab, examples):
    await tab.open(examples, app="hotel_desk")
    await tab.send("When is breakfast?")
    await tab.send("Is there parking?")
    await tab.show_panel("cache")
    await expect(tab.get("cache-why").locator("code").last).to_contain_text("Current time:")

    await tab.open(examples, app="long_chat")
    await tab.send("I am planning 5 days in the Lake District. My budget is 2,400 euros.")
    await tab.send("Where should I stay?")
    await tab.show_panel("summaries")
    await expect(tab.get("summary-lost").locator("mark").first).to_have_text("2,400")
