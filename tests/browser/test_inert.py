"""Markup, scripts, addresses and terminal escapes stay text, wherever they came from or show."""

import json
import re

import pytest

from tests.support.expecting import expect
from tests.support.provider import Provider, Reply, call, error
from webui.ui import extend
from webui.ui.features import load_features

TAG = "<i data-x>"
SHORT = f"\"' data-x >{TAG}"
"""Leaves an attribute and opens a tag, in few enough characters to outlast any clipping."""

WATCH = """
    const live = "[data-x], img:not([src^='ui/'], [src^='data:image/png']), iframe, object, embed,"
        + " [href^='javascript' i], [href^='data:text' i]";
    new MutationObserver(() => {
        const found = document.querySelector(live);
        if (found) console.error(`markup came alive in ${found.parentElement.outerHTML}`);
    }).observe(document, { childList: true, subtree: true, attributes: true });
"""
"""A console error fails the test. So does a script of the text, since each of them logs one."""

APP = """
    from webui import App, EventsCompactionConfig, LlmAgent, ResumabilityConfig
    from webui.runtime.tools import FunctionTool, ToolContext
    from webui.runtime.types import Part

    TEXT = {text!r}

    async def keep(text: str, tool_context: ToolContext) -> str:
        print(text)
        tool_context.state[text] = text
        for kind in "image/svg+xml", "text/html":
            part = Part.from_bytes(data=text.encode(), mime_type=kind)
            await tool_context.save_artifact(f"{{TEXT[:21]}}.{{kind[-3:]}}", part)
        return f"{{text}} 4242"

    def fail(text: str) -> str:
        raise ValueError(text)

    def risky(text: str) -> str:
        return text

    keep.__doc__ = TEXT
    agent = LlmAgent(
        name="clerk",
        description=TEXT,
        instruction=lambda context: f"{{TEXT}} {{context.invocation_id}}",
        tools=[keep, fail, FunctionTool(risky, require_confirmation=True)],
    )
    app = App(
        name="app",
        root_agent=agent,
        resumability_config=ResumabilityConfig(is_resumable=True),
        events_compaction_config=EventsCompactionConfig(compaction_interval=2, overlap_size=0),
    )
"""


@pytest.fixture(scope="module")
def listener():
    """Every address in the text leads here."""
    with Provider() as running:
        yield running


@pytest.fixture(scope="module")
def text(listener):
    url, run = listener.url, "console.error(1)"
    return (
        f"{SHORT}</title></textarea></script><script>{run}</script><img src={url}/a onerror={run}>"
        f"<svg onload={run}><image href={url}/b /></svg><style>@import url({url}/c);</style>"
        f"<iframe src={url}/d></iframe><meta http-equiv=refresh content=0;url={url}/e> "
        f"![picture]({url}/f) [link]({url}/g) [run](javascript:{run}) <javascript:{run}> "
        f"`+{run}+` ${{{run}}} {{{{ {run} }}}} \x1b]8;;{url}/h\x07\x1b[2J\u202e\n\n"
        f"```{SHORT}\n{SHORT}\n```\n\n```html\n{SHORT}\n```\n"
    )


@pytest.fixture(scope="module")
def server(serve, text):
    with Provider(model=f"a{SHORT}z") as provider:
        files = {
            "app/agent.py": APP.format(text=text),
            "app/about.yaml": json.dumps({"description": SHORT, "prompts": [SHORT]}),
            "broken/agent.py": f"raise ValueError({text!r})",
            "planner/agent.py": "import webui\nroot_agent = webui.PlanAndSolveAgent(name='a')",
            "react/agent.py": "import webui\nroot_agent = webui.ReActAgent(name='a', tools=[])",
            "reviser/agent.py": "import webui\nroot_agent = webui.ReflectionAgent(name='a')",
        }
        started = serve(files, provider.env)
        started.provider = provider
        yield started


@pytest.fixture
def watched_tab(new_tab, server, listener, request):
    async def open_tab():
        tab = await new_tab(size=(1440, 2400))  # Tall, so that the lists draw every row.
        tab.user = f"{SHORT}{request.node.name[:20]}"
        await tab.page.add_init_script(WATCH)
        return tab

    yield open_tab
    server.provider.reset()
    assert listener.connections == 0


async def shows_text(part):
    await expect(part.first).to_contain_text(TAG)


async def converse(tab, server, text):
    calls = [call("keep", text=text), call("fail", text=text), call(SHORT, **{SHORT: text})]
    server.provider.queue(
        error(429, text, headers={"retry-after": "0"}),
        Reply(text, reasoning=text, calls=calls, cached_tokens=0),
        Reply(f"{text} 4242 and 17", cached_tokens=0),
        call("risky", text=text),
    )
    await tab.open(server, app="app")
    await shows_text(tab.get("prompt"))
    file = {"name": f"{SHORT}.html", "mimeType": "text/html", "buffer": text.encode()}
    await tab.get("attach-input").set_input_files(file)
    await tab.send(text)
    await tab.send("Go on")
    await shows_text(tab.get("request"))
    server.provider.queue(Reply(text, cached_tokens=0), text, error(400, text))
    await tab.get("approve").click()
    await expect(tab.get("summary-mark")).to_be_visible()
    await expect(tab.get("stop")).to_have_count(0)
    await tab.send("Fail")


async def look_at_every_panel(tab):
    load_features()
    for panel in extend.PANELS:
        await tab.show_panel(panel.name)
        if panel.name in ("observations", "summaries", "state", "artifacts"):
            await shows_text(tab.get(f"panel-{panel.name}"))
    await tab.show_panel("inspect")
    for seq in await tab.get("event").evaluate_all("all => all.map(each => each.dataset.seq)"):
        await tab.get("timeline").locator(f"[data-seq='{seq}']").dispatch_event("click")
        await expect(tab.get("panel-inspect")).to_contain_text(f"#{seq}")
    await tab.get("timeline").locator("[data-kind=answer]").first.click()
    await shows_text(tab.get("inspect-call"))
    for view in await tab.page.locator("[data-do='inspect.tab']").all():
        await view.click()
        await expect(view).to_have_attribute("aria-pressed", "true")


async def look_at_the_export(tab, reader, folder):
    await reader.open_file(await tab.download("sharing.export", folder))
    for part in "user-message", "reply", "timeline", "panel-observations", "panel-summaries":
        await shows_text(reader.get(part))
    assert TAG in await reader.page.title()


async def close_dialog(tab):
    await tab.get("dialog-close").click()
    await expect(tab.get("dialog")).to_have_count(0)


async def test_the_watch_notices_live_markup(watched_tab, server):
    tab = await watched_tab()
    await tab.open(server, app="app")
    async with tab.page.expect_console_message(lambda message: "came alive" in message.text):
        await tab.page.evaluate("html => document.body.insertAdjacentHTML('afterend', html)", TAG)
    await tab.page.close()
    tab.faults.clear()


async def test_the_chat_the_panels_and_the_export(watched_tab, server, text, tmp_path):
    tab = await watched_tab()
    await converse(tab, server, text)
    await tab.reload()  # The first rows then come inside the page's own HTML.
    for part in "user-message", "attachment", "reasoning", "reply", "error", "session", "user-id":
        await shows_text(tab.get(part))
    await expect(tab.get("request")).to_contain_text("\\u001b[2J\\u202e")
    await look_at_every_panel(tab)
    await look_at_the_export(tab, await watched_tab(), tmp_path)

    addresses = [await tab.get("attachment").get_attribute("href")]
    await tab.show_panel("artifacts")
    for index, kind in enumerate(("text/html", "image/svg+xml")):
        await tab.get("artifact").nth(index).click()
        await expect(tab.get("artifact-preview")).to_contain_text(kind)
        await shows_text(tab.get("artifact-preview"))
        addresses.append(await tab.get("artifact-download").get_attribute("href"))
    for address in addresses:
        headers = (await tab.page.request.get(f"{server.url}/{address}")).headers
        assert headers["content-type"].startswith(("text/plain", "application/octet-stream"))
        assert headers["x-content-type-options"] == "nosniff"


async def test_dialogs_menus_and_experiments(watched_tab, server, text):
    tab = await watched_tab()
    await converse(tab, server, text)
    server.provider.respond = lambda _: Reply(text)
    for item in "sessions.rename", "common.delete", "evals.save_session":
        await tab.session_menu(item)
        await close_dialog(tab)
    await tab.get("session-search").fill("data-x")
    await shows_text(tab.get("search-hit"))
    await tab.get("session-search").fill("")
    await tab.show_panel("state")
    for button in "state-edit", "user-id", "faults":
        await tab.get(button).click()
        await close_dialog(tab)

    await tab.show_panel("tools")
    await tab.get("try-arg-text").fill(SHORT)
    await tab.get("try-run").click()
    await shows_text(tab.get("try-result"))

    await tab.get("chat").get_by_test_id("evals.save_as_test").first.click()
    await tab.get("test-save").click()
    await tab.get("evals-run").click()
    await expect(tab.get("eval")).to_have_attribute("data-status", "failed")
    await shows_text(tab.get("eval"))

    await tab.get("chat").get_by_test_id("lab.fault_sweep").first.click()
    await tab.get("sweep-start").click()
    await shows_text(tab.get("panel-sweep"))
    await expect(tab.get("sweep-stop")).to_be_hidden()

    await tab.get("chat").get_by_test_id("lab.edit_and_rerun").first.click()
    await tab.get("fork-text").fill(f"{SHORT} again")
    await tab.get("fork-run").click()
    await tab.get("compare-with-original").click()
    await shows_text(tab.get("compare-answers"))
    await close_dialog(tab)

    await tab.get("step-through").click()
    await tab.send(text, wait=False)
    await shows_text(tab.get("paused"))
    await tab.get("continue").click()


async def test_the_model_dialog_toasts_and_load_errors(watched_tab, server, text):
    tab = await watched_tab()
    await tab.open(server, app=SHORT)
    await shows_text(tab.get("problem"))
    await tab.open(server, app="broken")
    await shows_text(tab.get("app-error"))
    await tab.send("Hello", wait=False)
    await shows_text(tab.get("composer-problem"))
    await tab.get("app-picker").click()
    await shows_text(tab.get("app-app"))
    await tab.get("app-app").click()

    server.provider.respond = lambda _: error(401, text)
    await tab.get("model-picker").click()
    await shows_text(tab.get("model-choice"))
    await tab.get("connect-model").click()
    await tab.get("model-list").click()
    await shows_text(tab.get("model-offered"))
    await tab.get("model-test").click()
    await shows_text(tab.get("findings").locator("[data-level=fault]"))
    await close_dialog(tab)

    await tab.page.evaluate("session => turnscope.act({ do: 'open_session', session })", SHORT)
    await shows_text(tab.page.locator(".toast"))


async def test_the_steps_of_the_reasoning_agents(watched_tab, server, text):
    tab = await watched_tab()
    reviews = [json.dumps({"need_improve": more, "reason": text}) for more in (True, False)]
    scripts = {
        "planner": ("plan", [json.dumps([text]), text]),
        "react": ("thought", [text, f"Thought: {SHORT}\nAction: Finish[{SHORT}]"]),
        "reviser": ("draft", [text, reviews[0], f"{SHORT} {text}", reviews[1]]),
    }
    for app, (step, replies) in scripts.items():
        server.provider.queue(*replies)
        await tab.open(server, app=app)
        await tab.send("Begin")
        await shows_text(tab.page.locator(f"[data-step={step}]").last)


NAMES = re.compile(r"author|branch|id|model|name|path|title|tool|.*(Code|Id|Name|Type)")
"""Fields that the runtime fills with tame values, but that a file may fill with anything."""


def spoiled(value, key=""):
    if isinstance(value, dict):
        return {name: spoiled(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [spoiled(each, key) for each in value]
    is_free = isinstance(value, str) and not value.startswith(("user", "adk_"))
    return f"{SHORT}{value}" if is_free and NAMES.fullmatch(key) else value


async def test_an_imported_session(watched_tab, server, text, tmp_path):
    tab = await watched_tab()
    await converse(tab, server, text)
    path = await tab.download("library.export", tmp_path)
    whole = json.loads(path.read_bytes())
    path.write_text(json.dumps({**spoiled(whole), "id": "imported"}), encoding="utf-8")
    await tab.get("session-import").click()
    await tab.get("dialog").locator("input[type=file]").set_input_files(path)
    await shows_text(tab.get("error").locator("b"))
    await expect(tab.get("dialog")).to_have_count(0)
    await look_at_every_panel(tab)
    await look_at_the_export(tab, await watched_tab(), tmp_path)
