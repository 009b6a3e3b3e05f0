"""The State and Artifacts panels, search across sessions, and JSON in and out."""

import json
from pathlib import Path

import pytest

from tests.support.expecting import expect

ADK_EXPORT = Path(__file__).parents[1] / "fixtures" / "adk-api" / "session_export.json"
HOSTILE = "<img src=x onerror=console.error(1)>"

NOTEBOOK = """
import base64
from webui.runtime.agents import BaseAgent
from webui.runtime.events import Event, EventActions
from webui.runtime.types import Part

DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SVG = b"<svg xmlns='http://www.w3.org/2000/svg' onload='console.error(1)'/>"

class Notebook(BaseAgent):
    async def _run_async_impl(self, ctx):
        text, session = ctx.user_content.text, ctx.session
        files = {
            "笔记.txt": Part(text=text),
            "dot.gif": Part.from_bytes(data=DOT, mime_type="image/gif"),
            "logo.svg": Part.from_bytes(data=SVG, mime_type="image/svg+xml"),
        }
        where = {"app_name": session.app_name, "user_id": session.user_id, "session_id": session.id}
        saved = {
            name: await ctx.artifact_service.save_artifact(**where, filename=name, artifact=part)
            for name, part in files.items()
        }
        yield Event(
            author=self.name,
            invocation_id=ctx.invocation_id,
            message=f"Noted for {session.state.get('owner')}.",
            actions=EventActions(state_delta={"note": text}, artifact_delta=saved),
        )

root_agent = Notebook(name="notebook")
"""


@pytest.fixture(scope="module")
def notebook(serve):
    return serve({"notebook/agent.py": NOTEBOOK})


async def save_state(tab, text):
    await tab.get("state-json").fill(text)
    await tab.get("state-save").click()


async def downloaded(tab, button):
    async with tab.page.expect_download() as started:
        await button.click()
    download = await started.value
    return download.suggested_filename, Path(await download.path()).read_bytes()


async def choose_file(tab, content):
    file = {"name": "session.json", "mimeType": "application/json", "buffer": content}
    async with tab.page.expect_file_chooser() as opened:
        await tab.page.locator(".library-upload").click()
    await (await opened.value).set_files(file)


async def test_initial_state_changes_and_editing(tab, notebook):
    await tab.open(notebook)
    await tab.show_panel("state")
    await tab.get("state-edit").click()
    await save_state(tab, '{"owner": "Ann",\n}')
    await expect(tab.get("state-problem")).to_contain_text("line")
    await tab.shot("state-editor")
    await save_state(tab, '{"owner": "Ann", "count": 1}')
    await expect(tab.get("state-change")).to_contain_text("Initial state")

    await tab.send("tea")
    await expect(tab.get("chat")).to_contain_text("Noted for Ann.")
    await tab.send(HOSTILE)
    latest = tab.get("state-change").filter(has_text="onerror")
    await expect(latest.locator("del")).to_have_text('"tea"')
    await expect(tab.get("state-values")).to_contain_text(HOSTILE)

    await tab.get("state-edit").click()
    await save_state(tab, '{"owner": ["Ann", "[redacted]"]}')
    await expect(tab.get("state-problem")).to_contain_text("would replace the real key")
    await tab.shot("state-hidden-key")
    await save_state(tab, '{"owner": "Ann", "count": true}')
    edit = tab.get("state-change").filter(has_text="Set by the user")
    await expect(edit.locator("b")).to_have_text(["count", "note"])
    await expect(edit.locator("ins")).to_have_text(["true", "null"])
    await expect(tab.get("dialog")).to_have_count(0)
    await tab.shot("state")


async def test_artifacts(tab, notebook):
    await tab.open(notebook)
    await tab.show_panel("artifacts")
    await expect(tab.get("panel-artifacts")).to_contain_text("save_artifact")
    await tab.send("第一稿")
    await tab.send(HOSTILE)
    preview = tab.get("artifact-preview")
    await expect(preview.locator("img")).to_have_js_property("naturalWidth", 1)

    await tab.get("artifact").filter(has_text="logo.svg").click()
    await expect(preview).to_contain_text("<svg xmlns")
    address = await tab.get("artifact-download").get_attribute("href")
    answer = await tab.page.request.get(f"{notebook.url}/{address}")
    assert answer.headers["content-type"] == "application/octet-stream"

    await tab.get("artifact").filter(has_text="笔记.txt").click()
    await expect(preview).to_contain_text(HOSTILE)
    await tab.get("artifact-version").first.click()
    await expect(preview).to_contain_text("第一稿")
    await tab.shot("artifacts")
    assert await downloaded(tab, tab.get("artifact-download")) == ("笔记.txt", "第一稿".encode())


async def test_search_opens_the_session_at_the_match(tab, notebook):
    await tab.open(notebook)
    await tab.send("shopping")
    await tab.send(f"记得买乌龙茶 {HOSTILE}")
    await tab.get("new-session").click()
    await expect(tab.get("chat")).not_to_contain_text("shopping")
    await tab.send("holiday")

    await tab.get("session-search").fill("咖啡")
    await expect(tab.get("search-results")).to_contain_text("No session")
    await tab.get("session-search").fill("乌龙")
    await expect(tab.get("search-hit")).to_contain_text(f"记得买乌龙茶 {HOSTILE}")
    await tab.get("search-hit").click()
    await expect(tab.get("timeline").locator(".selected")).to_contain_text("乌龙茶")
    await tab.shot("search")
    await tab.get("session-search").fill("")
    await expect(tab.get("search-results")).to_be_hidden()


async def test_export_then_import_as_another_user(tab, new_tab, notebook):
    await tab.open(notebook)
    await tab.send("tea")
    await tab.get("session").hover()
    await tab.get("session-menu").click()
    name, content = await downloaded(tab, tab.page.get_by_text("Export as JSON"))
    assert name == f"notebook-{json.loads(content)['id']}.json"

    other = await new_tab()
    await other.open(notebook)
    await other.get("session-import").click()
    await choose_file(other, content[:-20])
    await expect(other.get("import-problem")).to_contain_text("Not valid JSON, at line")
    await other.shot("import")
    await choose_file(other, content)
    await expect(other.get("chat")).to_contain_text("Noted for None.")
    await other.show_panel("artifacts")
    await expect(other.get("artifact")).to_have_count(3)


async def test_an_adk_export_opens_without_its_app(tab, notebook):
    await tab.open(notebook)
    await tab.get("session-import").click()
    await choose_file(tab, ADK_EXPORT.read_bytes().replace(b'"sky"', b'"error"'))

    await expect(tab.get("chat")).to_contain_text("Billing here")
    await expect(tab.page.locator("[data-testid=observation][data-outcome=error]")).to_be_visible()
    await tab.show_panel("summaries")
    await expect(tab.get("panel-summaries")).to_contain_text("Paris is sunny, 21C")
    await tab.shot("adk-import")


async def test_a_turn_started_through_the_api_shows_live(tab, notebook):
    api = tab.page.request
    await api.post(f"{notebook.url}/apps/notebook/users/api/sessions/s1", data={"owner": "curl"})
    await tab.open(notebook, userId="api", session="s1")
    message = {"parts": [{"text": "from outside"}]}
    body = {"userId": "api", "sessionId": "s1", "newMessage": message}
    assert (await api.post(f"{notebook.url}/run", data=body)).ok
    await expect(tab.get("chat")).to_contain_text("Noted for curl.")


async def test_the_api_docs_load_with_no_network(tab, notebook):
    await tab.page.goto(f"{notebook.url}/docs")
    await expect(tab.page.get_by_text("/run_sse")).to_be_visible()
    await expect(tab.page.get_by_text("/ui/")).to_have_count(0)
    await tab.shot("api-docs")
