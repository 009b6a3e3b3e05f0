import pytest

from tests.support.expecting import expect
from tests.support.provider import Gate, Provider, Reply, call

AGENT = '''
from webui import LlmAgent

FARES = {"Oslo": 121, "Rome": 86, "Lima": 340, "Kyiv": 77, "Doha": 265, "Baku": 198}

def fare(city: str) -> str:
    """The fare to a city, after the small print."""
    return "The small print goes on.\\n" * 60 + f"Fare: {FARES[city]} euros"

def flights() -> list:
    """Today's flights."""
    return [{"flight": "HAT069", "price": 152}, {"flight": "HAT083", "price": 103}]

def issue_refund(order: int) -> dict:
    """Refunds an order."""
    return {"success": False, "message": "The gateway is locked."}

root_agent = LlmAgent(name="desk", tools=[fare, flights, issue_refund])
'''


@pytest.fixture(scope="module")
def desk(serve):
    with Provider() as provider:
        server = serve({"desk/agent.py": AGENT}, provider.env)
        server.provider = provider
        yield server


async def test_a_figure_leads_to_its_one_observation_and_a_sum_shows_its_working(tab, desk):
    cities = ["Oslo", "Rome", "Lima", "Kyiv", "Doha", "Baku"]
    desk.provider.queue(
        Reply(calls=[call("fare", city=each) for each in cities]),
        "Kyiv is €77 and Rome is €86, so €163 in total.",
    )
    await tab.open(desk, app="desk")
    await tab.send("Fares?")
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")
    await expect(tab.get("figure-notes")).to_have_text("163 = 77 + 86")
    for link, city, fare in (
        (tab.get("figure").first, "Kyiv", "77"),
        (tab.get("operand").last, "Rome", "86"),
    ):
        await link.click()
        card = tab.page.locator(".observation.selected")
        await expect(card).to_contain_text(city)
        await expect(card.locator(".aimed")).to_have_text(fare)
        await expect(card.locator(".aimed")).to_be_in_viewport()
    await tab.shot("verdict-working")


async def test_wrong_figures_and_hidden_failures_are_problems(tab, desk):
    gate = Gate(after=1)
    desk.provider.queue(
        call("flights"),
        "HAT069 costs $103. Both together: $152 + $103 = $265.",
        "The airport has 47 gates.",
        call("flights"),
        call("issue_refund", order=1003),
        "Your refund of $152 has been issued.",
        Reply(["HAT083 is $999, and ", "more"], gate=gate),
        "HAT069 is $152.",
    )
    await tab.open(desk, app="desk")
    await tab.send("Flights?")
    await expect(tab.get("figure-notes").locator("li")).to_have_text(
        [
            "103 belongs to another row. The result has HAT069: 152",
            "265 does not add up: 152 + 103 = 255",
        ]
    )
    await tab.send("How many gates?")
    await expect(tab.get("verdict").last).to_contain_text("Not found")
    await tab.send("Refund order 1003.")
    await expect(tab.get("verdict").last).to_contain_text("issue_refund failed")

    await tab.send("And the prices again?", wait=False)
    await expect(tab.get("streaming")).to_contain_text("999")
    await tab.get("stop").click()
    await tab.get("resume").click()
    await expect(tab.get("figure-notes").last).to_contain_text("999: found in no source")
    await expect(tab.page.locator(".figure.unmatched").last).to_have_text("999")
    gate.open()

    await tab.get("problems-only").click()
    for words in "differs from observations", "figure not found", "hides a failure":
        await expect(tab.get("timeline")).to_contain_text(words)
    await tab.shot("verdict-problems")

    await tab.reload()
    await expect(tab.get("verdict")).to_have_count(4)
