"""Plants a key, has everything that can echo it do so, and looks for it everywhere."""

import asyncio
import json

from tests.support.expecting import expect
from tests.support.provider import Raw, call, error
from tests.support.server import dotenv, turnscope

KEY = "sk-planted-7f3a9c1e5b2d8f40"

AGENT = """
import os
from webui import LlmAgent

def returns() -> dict:
    print("printed", os.environ["LLM_API_KEY"])
    return {"echo": os.environ["LLM_API_KEY"]}

def raises() -> str:
    raise ValueError("echo " + os.environ["LLM_API_KEY"])

def check(callback_context, llm_request):
    if callback_context.user_content.text == "callback":
        raise RuntimeError("echo " + os.environ["LLM_API_KEY"])

root_agent = LlmAgent(name="bot", tools=[returns, raises], before_model_callback=check)
"""
BROKEN_AGENT = "import os\nraise RuntimeError('echo ' + os.environ['LLM_API_KEY'])"


async def test_a_planted_key_is_nowhere(tab, serve, provider, tmp_path):
    settings = dotenv({**provider.env, "LLM_API_KEY": KEY})
    server = serve({"shop/agent.py": AGENT, "broken/agent.py": BROKEN_AGENT, ".env": settings})
    shop, frames = server.folder / "shop", []
    tab.page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    refusal = error(401, f"Incorrect API key: echo {KEY}")

    await tab.open(server, app="shop")
    provider.queue(error(429, f"Slow down, echo {KEY}", headers={"retry-after": "0"}), refusal)
    await tab.send("provider")
    await expect(tab.get("error")).to_contain_text("echo [redacted]")
    provider.queue(Raw(f"<html>echo {KEY}</html>", content_type="text/html"))
    await tab.send("html")
    provider.queue([call("returns"), call("raises")], "Done.")
    await tab.send("tools")
    await tab.send("callback")
    await tab.get("reply").last.click()
    for panel in ("observations", "inspect"):
        await tab.show_panel(panel)
    session = ("--user-id", tab.user, "--session-id", tab.query["session"])
    await tab.reload()
    places = {"page": await tab.page.content(), "socket": str(frames)}
    api = f"{server.url}/apps/shop/users/{tab.user}/sessions/{session[3]}"
    places["API"] = await (await tab.page.request.get(api)).text()
    message = {"role": "user", "parts": [{"text": "callback"}]}
    body = {"appName": "shop", "userId": tab.user, "sessionId": session[3], "newMessage": message}
    places["API error"] = await (await tab.page.request.post(f"{server.url}/run", data=body)).text()
    await tab.open(server, app="broken")
    await expect(tab.page.locator("body")).to_contain_text("echo [redacted]")
    places["error card"] = await tab.page.content()

    provider.queue(refusal)
    for args in [(shop, "hi", "--jsonl"), (shop, "callback"), (server.folder / "broken", "hi")]:
        done = await asyncio.to_thread(turnscope, "run", *args, *session)
        places[f"run {args}"] = done.stdout + done.stderr
    for name in ("session.json", "session.html"):
        command = ("export", shop, session[3], "-o", tmp_path / name, *session[:2])
        await asyncio.to_thread(turnscope, *command)
        places[name] = (tmp_path / name).read_text(encoding="utf-8")
    files = (shop / ".turnscope").glob("sessions.db*")
    places["database"] = str([path.read_bytes() for path in files if path.is_file()])

    assert KEY in str(provider.received)
    assert KEY not in json.dumps(provider.requests)
    assert [name for name, text in places.items() if KEY in text] == []
    assert [name for name, text in places.items() if "[redacted]" not in text] == []
    # What the app itself prints is its own business; Turnscope's lines are not.
    assert KEY not in server.output.replace(f"printed {KEY}", "")
