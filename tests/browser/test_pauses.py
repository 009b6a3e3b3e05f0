"""Turns that wait for the user, or outlive the process or the code that began them."""

import textwrap

import pytest

from tests.support.expecting import expect
from tests.support.provider import Gate, Provider, Reply, call
from tests.support.shop import SHOP


@pytest.fixture(scope="module")
def own(serve):
    with Provider() as provider:
        server = serve({"shop/agent.py": SHOP}, provider.env)
        server.provider = provider
        yield server


async def test_reject_gives_the_model_an_error(tab, shop):
    shop.provider.queue(call("refund", amount=5), "I could not refund it.")
    await tab.open(shop, app="shop")
    await tab.send("Refund")
    await expect(tab.get("request")).to_contain_text("refund(5)")
    await tab.shot("ui-approval")
    await tab.get("reject").click()
    await expect(tab.get("request")).to_contain_text("Rejected")
    await expect(tab.get("tool-call")).to_have_attribute("data-outcome", "error")
    await expect(tab.get("reply")).to_have_text("I could not refund it.")
    await tab.get("timeline").locator("[data-kind=answer]").click()
    await tab.show_panel("inspect")
    await expect(tab.get("request-message").last).to_contain_text("[TOOL_ERROR]")
    await expect(tab.get("request-message").locator(".green")).to_have_count(0)


@pytest.mark.parametrize(
    ("answer", "word", "outcome"),
    [
        ({"response": '{"confirmed": true, "hint": null}'}, "Approved", "ok"),
        ({"confirmed": "false"}, "Rejected", "error"),
    ],
)
async def test_an_api_clients_answer_is_shown_as_the_tool_took_it(tab, shop, answer, word, outcome):
    shop.provider.queue(call("refund", amount=5), "Done.")
    await tab.open(shop, app="shop")
    await tab.send("Refund")
    asked = await tab.get("approve").get_attribute("data-call")
    response = {"id": asked, "name": "adk_request_confirmation", "response": answer}
    message = {"role": "user", "parts": [{"functionResponse": response}]}
    at = {"appName": "shop", "userId": tab.user, "sessionId": tab.query["session"]}
    sent = await tab.page.request.post(f"{shop.url}/run", data=at | {"newMessage": message})
    assert sent.ok, await sent.text()
    await expect(tab.get("tool-call")).to_have_attribute("data-outcome", outcome)
    for part in "request", "timeline":
        await expect(tab.get(part)).to_contain_text(word)


async def test_a_long_running_tool_takes_its_result_from_a_form(tab, shop):
    shop.provider.queue(call("ask_manager", question="Discount?"), "Yes, 10.")
    await tab.open(shop, app="shop")
    await tab.send("Ask")
    field = tab.get("reply-form").get_by_role("textbox")
    await field.fill('{"discount": }')
    await tab.get("send-reply").click()
    await expect(tab.page.locator(".toast")).to_contain_text("begins like JSON")
    await field.fill('{"discount": 10}')
    await tab.get("send-reply").click()
    await expect(tab.get("reply")).to_have_text("Yes, 10.")
    assert shop.provider.requests[-1]["messages"][-1]["content"] == '{"discount": 10}'
    await expect(tab.get("reply-form")).to_have_count(0)


async def test_a_workflow_asks_for_input_and_shows_its_outputs(tab, examples):
    await tab.open(examples, app="workflow")
    await tab.send("Please refund order B42.")
    await tab.get("step").filter(has_text="480").first.click()
    await expect(tab.get("output")).to_contain_text("480")
    await tab.shot("ui-workflow")
    await tab.get("reply-form").get_by_role("textbox").fill("yes")
    await tab.get("send-reply").click()
    await expect(tab.get("request")).to_contain_text("You replied: yes")
    await expect(tab.get("turn").last).to_have_attribute("data-outcome", "answered")


async def test_an_approval_and_an_interrupted_turn_survive_a_crash(tab, new_tab, own):
    own.provider.queue(call("refund", amount=5), Reply(["Half", "way"], gate=Gate(after=1)))
    await tab.open(own)
    await tab.send("Refund")
    waiting = tab.query
    await tab.get("new-session").click()
    await expect(tab.get("welcome")).to_be_visible()
    await tab.send("Talk", wait=False)
    await expect(tab.get("streaming")).to_be_visible()
    interrupted = tab.query
    await tab.page.goto("about:blank")

    own.restart()
    own.provider.reset()
    own.provider.queue("Whole", "Refunded 5.")
    await tab.open(own, **interrupted)
    await expect(tab.get("interrupted")).to_be_visible()
    await tab.get("resume").click()
    await expect(tab.get("reply")).to_have_text("Whole")
    await tab.open(own, **waiting)
    await tab.get("approve").click()
    await expect(tab.get("observation").last).to_contain_text("refunded 5")
    await expect(tab.get("reply")).to_have_text("Refunded 5.")


async def test_saving_the_code_offers_to_run_the_last_turn_again(tab, own):
    own.provider.queue(call("price", item="tea"), "42", call("price", item="tea"), "43")
    await tab.open(own)
    await tab.send("Tea?")
    source = own.folder / "shop" / "agent.py"
    source.write_text("def broken(:\n", encoding="utf-8")
    await expect(tab.get("app-error")).to_contain_text("SyntaxError")
    source.write_text(textwrap.dedent(SHOP).replace("42", "43"), encoding="utf-8")
    await tab.get("run-again").click()
    await tab.get("confirm").click()
    await expect(tab.get("observation").last).to_contain_text("tea costs 43 coins")
    await expect(tab.get("reloaded")).to_be_hidden()
