"""An empty folder, which says how to send traces and then shows them."""

import asyncio

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

from tests.support.expecting import expect
from tests.support.server import served
from tests.support.traces import QUESTION, as_json, clerk_spans


async def test_the_variables_lead_to_a_turn_that_late_spans_complete(tab, provider, tmp_path):
    *children, root = await clerk_spans(provider, [])
    (folder := tmp_path / "empty").mkdir()
    (file := tmp_path / "spans.json").write_bytes(as_json(children))
    with served("web", folder) as server:
        await tab.open(server, userId="user")
        await expect(tab.get("trace-variables")).to_contain_text(f"OTLP_ENDPOINT={server.url}\n")
        await tab.shot("traces-empty")

        await tab.get("session-import").click()
        await tab.page.locator(".library-upload input").set_input_files(file)
        await expect(tab.get("chat")).to_contain_text(QUESTION)
        await expect(tab.get("chat")).to_contain_text("Part of this run has not arrived")
        await tab.shot("traces-incomplete")

        await asyncio.to_thread(OTLPSpanExporter(f"{server.url}/v1/traces").export, [root])
        await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
        await expect(tab.get("chat")).not_to_contain_text("Part of this run")
        await tab.shot("traces-whole")
        await tab.page.goto("about:blank")


async def test_an_app_shows_the_variables_on_a_click(tab):
    with served() as server:
        await tab.open(server)
        await tab.get("traces-offer").click()
        await expect(tab.get("trace-variables")).to_contain_text("the project “traces”")
        await tab.shot("traces-dialog")
        await tab.page.goto("about:blank")
