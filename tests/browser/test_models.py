import pytest

from tests.support.expecting import expect
from tests.support.hosts import BARE_AGENT
from tests.support.provider import Gate, Provider, Reply, error
from tests.support.server import dotenv
from webui.hosting.settings.env_file import read_env_file


@pytest.fixture(scope="module")
def model():
    with Provider() as provider:
        yield provider


@pytest.fixture(autouse=True)
def answering(model):
    model.reset()
    model.respond = lambda body: (
        f"Hello from {body['model']}."
        if body["model"] == model.model
        else error(404, "The model does not exist")
    )


@pytest.fixture(scope="module")
def server(serve, model):
    named = BARE_AGENT.replace('"bot"', '"bot", model="gemini-2.5-flash"')
    return serve(
        {
            "bare/agent.py": BARE_AGENT,
            "keyed/agent.py": BARE_AGENT,
            "keyed/.env": dotenv(model.env),
            "named/agent.py": named,
            "named/.env": dotenv(model.env),
        }
    )


async def open_dialog(tab):
    await tab.get("model-picker").click()
    await tab.get("connect-model").click()
    await expect(tab.get("model-url")).to_be_visible()


def watch_socket(tab):
    """All that the server sends over the page's socket."""
    frames = []
    tab.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    return frames


async def test_a_first_message_leads_to_the_dialog_and_then_goes_out(tab, server, model):
    frames = watch_socket(tab)
    await tab.open(server, app="bare")
    await expect(tab.get("model-picker")).to_have_text("No model")
    await expect(tab.get("model-invitation")).to_be_visible()
    await tab.shot("models-none")
    await tab.get("composer").fill("Hi")
    await tab.get("composer").press("Enter")

    await tab.page.get_by_role("button", name="DeepSeek").click()
    await expect(tab.get("model-url")).to_have_value("https://api.deepseek.com/v1")
    await tab.shot("models-dialog")
    await tab.get("model-url").fill(f"{model.url}/chat/completions")
    await tab.get("model-key").fill(model.key)
    await tab.get("model-list").click()
    await tab.get("model-offered").click()
    await expect(tab.get("model-name")).to_have_value(model.model)
    await tab.get("model-test").click()
    await expect(tab.get("findings")).to_contain_text("Rate limit")
    await expect(tab.page.locator("[data-level=fault]")).to_have_count(0)
    await tab.shot("models-tested")
    await tab.get("model-save").click()
    await tab.get("model-use").click()

    await expect(tab.get("chat")).to_contain_text("Hello from test-model.")
    await expect(tab.get("model-picker")).to_have_text(model.model)
    assert read_env_file(server.folder / "bare" / ".env") == model.env
    await open_dialog(tab)
    await expect(tab.get("model-key")).to_have_value("")
    assert "Rate limit" in str(frames) and model.key not in str(frames)


async def test_a_click_in_the_picker_holds_though_the_app_reloads_under_it(tab, server):
    await tab.open(server, app="keyed")
    await tab.get("model-picker").click()
    await expect(tab.get("welcome")).to_be_visible()
    await tab.get("connect-model").hover()
    item = await tab.get("connect-model").element_handle()
    choice = await tab.get("model-choice").element_handle()
    with (server.folder / "keyed" / "agent.py").open("a", encoding="utf-8") as source:
        source.write("\n")
    await expect(tab.get("reloaded")).to_be_visible()
    assert await choice.evaluate("element => element.isConnected")
    await item.click()
    await expect(tab.get("model-url")).to_be_visible()


async def test_a_stored_key_stays_on_the_server_and_at_its_address(tab, server, model):
    frames = watch_socket(tab)
    model.respond = lambda body: error(401, f"<b>Wrong</b> key {model.key}")
    await tab.open(server, app="keyed")
    await open_dialog(tab)
    await tab.get("model-test").click()
    refusal = tab.page.locator("[data-level=fault][data-check=key]")
    await expect(refusal).to_contain_text("<b>Wrong</b> key [redacted]")
    await tab.shot("models-refused")
    assert model.received[0].headers["authorization"] == f"Bearer {model.key}"
    with Provider() as other:
        await tab.get("model-url").fill(other.url)
        await tab.get("model-test").click()
        await expect(tab.get("findings")).to_contain_text(other.url)
    assert "authorization" not in other.received[0].headers
    assert model.key not in str(frames) + await tab.page.content()


async def test_an_unknown_model_offers_the_configured_one(tab, server, model):
    await tab.open(server, app="named")
    await expect(tab.get("model-picker")).to_have_text("gemini-2.5-flash")
    await tab.send("Hi")
    await tab.shot("models-unknown")
    await tab.get("models.use_configured").click()
    await expect(tab.get("chat")).to_contain_text("Hello from test-model.")
    await tab.get("model-picker").click()
    await tab.shot("models-menu")
    await tab.page.get_by_text("As in the code").click()
    await expect(tab.get("model-picker")).to_have_text("gemini-2.5-flash")


async def test_an_app_with_a_script_moves_to_the_demo_and_back(new_tab, serve, model):
    tab = await new_tab(locale="zh-CN", dark=True, size=(1280, 720))
    script = "version: 1\nrules:\n  - say: From the script.\n"
    server = serve({"bot/agent.py": BARE_AGENT, "bot/demo.yaml": script}, env=model.env)
    await tab.open(server)
    await expect(tab.get("model-picker")).to_have_text(model.model)
    await tab.get("model-picker").click()
    await tab.get("model-choice").first.click()
    await expect(tab.get("model-picker")).to_have_text("演示（脚本回复）")
    await expect(tab.get("connect-model")).to_be_hidden()
    await tab.send("Hi")
    await expect(tab.get("chat")).to_contain_text("From the script.")
    await open_dialog(tab)
    await tab.get("model-test").click()
    await expect(tab.get("findings")).to_contain_text("速率限制")
    await tab.shot("models-zh-dark")
    await tab.get("model-use").click()
    await expect(tab.get("model-picker")).to_have_text(model.model)
    await expect(tab.get("dialog")).to_be_hidden()
    await tab.send("Again")
    await expect(tab.get("chat")).to_contain_text("Hello from test-model.")


async def test_a_test_can_be_stopped_and_holds_only_for_what_was_typed(tab, server, model):
    model.queue(Reply("Hello", gate=(silence := Gate(after=0))))
    await tab.open(server, app="keyed")
    await open_dialog(tab)
    await tab.get("model-test").click()
    await silence.wait()
    await tab.shot("models-waiting")
    await tab.get("model-stop").click()
    await expect(tab.get("model-waiting")).to_be_hidden()
    await tab.get("model-test").click()
    await expect(tab.get("findings")).to_contain_text("Rate limit")
    await tab.get("model-key").fill("another")
    await expect(tab.get("finding")).to_have_count(0)


async def test_the_page_says_which_settings_hold(tab, serve, model):
    files = {"a/agent.py": BARE_AGENT, "b/agent.py": BARE_AGENT, ".env": dotenv(model.env)}
    server = serve(files)
    await tab.open(server, app="a")
    await open_dialog(tab)
    await tab.get("model-name").fill("corrected")
    await tab.get("model-use").click()
    await expect(tab.get("model-picker")).to_have_text("corrected")
    assert read_env_file(server.folder / ".env")["LLM_MODEL_ID"] == "corrected"

    await expect(tab.get("dialog")).to_have_count(0)
    await open_dialog(tab)
    await tab.get("model-name").fill("tried")
    await tab.get("model-save").click()
    await tab.get("model-use").click()
    await expect(tab.get("model-picker")).to_have_text("tried")
    await tab.open(server, app="b")
    await expect(tab.get("model-picker")).to_have_text("corrected")
    await tab.get("model-picker").click()
    await expect(tab.get("model-choice")).to_have_text(
        ["tried (connection not saved)", "As in .env"]
    )
    await expect(tab.get("model-choice").last).to_have_attribute("aria-checked", "true")

    await tab.open(server, app="a")
    (server.folder / ".env").write_text(dotenv(model.env))
    await expect(tab.get("env-ignored")).to_be_visible()
    await tab.shot("models-env-ignored")
    await tab.get("use-env").click()
    await expect(tab.get("env-ignored")).to_have_count(0)
    await tab.send("Hi")
    await expect(tab.get("chat")).to_contain_text("Hello from test-model.")
