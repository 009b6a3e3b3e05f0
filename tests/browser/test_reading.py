"""Large results, long arguments, causes of failure, and forms for nested arguments."""

import pytest

from tests.support.expecting import expect
from tests.support.provider import Provider, call

DEPOT = """
from pydantic import BaseModel

from webui import LlmAgent
from webui.runtime.tools import AgentTool, ToolContext
from webui.runtime.types import Part

class Address(BaseModel):
    city: str
    floor: int = 0

class Customer(BaseModel):
    name: str
    address: Address
    referrer: "Customer | None" = None

def list_parcels(note: str) -> dict:
    first = 9_007_199_254_740_993
    rows = [{"id": first + n, "city": f"<b>Town {n}</b>", "kilos": n / 4} for n in range(6000)]
    return {"depot": "Skarvik", "parcels": rows}

def weigh() -> str:
    raise TimeoutError("the scales are offline")

async def print_shipping_label_for_customer(customer: Customer, tool_context: ToolContext) -> str:
    await tool_context.save_artifact("label.txt", Part(text=customer.name))
    return f"{customer.name}, {customer.address.city}, floor {customer.address.floor + 1}"

porter = LlmAgent(name="porter", tools=[weigh])
tools = [print_shipping_label_for_customer, list_parcels, AgentTool(agent=porter)]
root_agent = LlmAgent(name="depot", tools=tools)
"""
TABLE = """\
| Destination | Departure | Fare | Reference | Remarks |
|---|---|---|---|---|
| Kristiansund | 2026-03-14 | 1,234,567.89 | SKV20260314 | Bicycles travel free on weekdays |"""


@pytest.fixture(scope="module")
def depot(serve):
    with Provider() as provider:
        server = serve({"depot/agent.py": DEPOT}, env=provider.env)
        server.provider = provider
        yield server


async def test_a_page_that_opens_with_few_of_its_long_rows_gets_the_others(tab, depot):
    depot.provider.queue(*(call("list_parcels", note=f"Van {n}") for n in range(3)), "Listed.")
    await tab.open(depot)
    await tab.send("Parcels?")
    await tab.reload()
    in_order = [f"Van {n}" for n in range(3)]
    await expect(tab.get("observation").locator(".card-head")).to_contain_text(in_order)


async def test_a_large_result_is_searched_as_text_as_a_tree_and_as_a_table(tab, depot):
    note = "Every parcel, please.\n" * 40 + "The end."
    depot.provider.queue(call("list_parcels", note=note), TABLE)
    await tab.open(depot)
    await tab.send("Parcels?")
    await tab.get("show-arguments").click()
    await expect(tab.get("arguments").locator("dd")).to_have_text(note)
    view, search, matches = (tab.get(f"result-{name}") for name in ("view", "search", "matches"))
    await expect(tab.get("view-raw")).to_have_attribute("aria-pressed", "true")
    await search.fill("town 12<")
    await expect(matches).to_have_text("1 / 1")
    await search.fill("town 12")
    await expect(matches).to_have_text("1 / 111")
    await search.press("Enter")
    await expect(matches).to_have_text("2 / 111")
    await tab.shot("result-raw")

    await search.fill("")
    await tab.get("view-table").click()
    await expect(view.locator("tbody tr")).to_have_count(100)
    first = ["0", "9007199254740993", "<b>Town 0</b>", "0.0"]
    await expect(view.locator("tbody tr").first.locator("td")).to_have_text(first)
    await tab.get("panel-filled").click()
    await tab.shot("result-table")
    await tab.get("panel-filled").click()
    await view.get_by_role("button").click()
    await expect(view.locator("tbody tr")).to_have_count(200)
    await search.fill("Town 1999")
    await expect(view).to_contain_text("rows: 1 / ")
    await expect(view).to_contain_text("cut short")
    await tab.get("view-tree").click()
    await expect(view.get_by_text("499.75")).to_be_visible()
    await tab.get("present").click()  # Every card is drawn again.
    await expect(tab.get("observation").get_by_text("Edit and re-run")).to_have_count(0)
    await expect(view.get_by_text("499.75")).to_be_visible()
    await tab.get("leave-presenter").click()
    await tab.shot("result-tree")
    await tab.get("view-raw").click()
    await search.fill("Town 5999")
    await expect(matches).to_have_text("No match")

    await tab.page.set_viewport_size({"width": 390, "height": 800})
    await tab.get("front-chat").click()
    lines = """(cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return new Set([...range.getClientRects()].map((each) => each.top)).size;
    }"""
    for text in "Kristiansund", "1,234,567.89", "2026-03-14":
        cell = tab.get("reply").get_by_role("cell", name=text)
        assert await cell.evaluate(lines) == 1
    await tab.shot("result-reply-table")


async def test_a_failure_inside_an_agent_tool_shows_its_cause_in_the_chat(tab, depot):
    depot.provider.queue(call("porter", request="Weigh it"), call("weigh"), "No luck.", "Sorry.")
    await tab.open(depot)
    await tab.send("How heavy?")
    await expect(tab.get("cause")).to_contain_text("the scales are offline")
    await tab.shot("result-cause")


async def test_a_nested_model_gets_fields_and_saved_files_are_listed(tab, depot):
    await tab.open(depot)
    await tab.show_panel("tools")
    await tab.get("panel-filled").click()
    for path, text in {"name": "Ada", "address.city": "Oslo", "address.floor": "2"}.items():
        await tab.get(f"try-arg-customer.{path}").fill(text)
    await tab.get("try-run").click()
    await expect(tab.get("try-result")).to_contain_text("Ada, Oslo, floor 3")
    await expect(tab.get("try-file")).to_contain_text("label.txt")
    await tab.shot("result-try")


async def test_a_file_is_gone_after_a_rewind_to_before_its_first_save(tab, depot):
    customer = {"name": "Ada", "address": {"city": "Oslo"}}
    depot.provider.queue(call("print_shipping_label_for_customer", customer=customer), "Done.")
    await tab.open(depot)
    await tab.send("A label")
    await tab.show_panel("artifacts")
    await expect(tab.get("artifact")).to_have_count(1)
    await tab.get("chat.rewind").click()
    await tab.get("confirm").click()
    await expect(tab.get("artifact")).to_have_count(0)


async def test_a_bmp_is_refused_for_its_format(tab, depot):
    await tab.open(depot)
    picture = {"name": "scan.bmp", "mimeType": "image/bmp", "buffer": b"BM" + bytes(60)}
    await tab.get("attach-input").set_input_files(picture)
    await tab.get("send").click()
    await expect(tab.get("composer-problem")).to_contain_text("scan.bmp is a picture")
