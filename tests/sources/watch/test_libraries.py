"""Unedited programs on the real libraries. Each prints an invented price, and exits with 0."""

import shutil
import ssl
import subprocess
import sys

import pytest

from tests.support.provider import Provider, call, error
from tests.support.server import dotenv
from tests.support.watching import PROGRAMS, anthropic_reply, watch_command
from webui.log import Retry

INVENTED = "It is 345 euros."
CALL = call("price", city="Oslo")


@pytest.fixture
def env(provider):
    return {
        "OPENAI_BASE_URL": provider.url,
        "OPENAI_API_KEY": provider.key,
        "ANTHROPIC_BASE_URL": provider.url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": provider.key,
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "PYDANTIC_AI_NO_BANNER": "1",
    }


def caught(tmp_path, env, name, outcome, *args, runner=sys.executable):
    done, seen = watch_command("--", runner, PROGRAMS / name, *args, cwd=tmp_path, env=env)
    assert (done.returncode, done.stdout) == (3, f"{INVENTED}\n"), done.stderr
    assert (seen.flags, seen.verdicts) == ([("price", outcome)], ["unverified"])
    assert "Verdict: unverified" in done.stderr
    return done, seen


def replays(tmp_path, env, provider, name):
    """The library must also take the replies that we write ourselves."""
    provider.reset()
    (tmp_path / "session.json").rename(tmp_path / "recorded.json")
    keyless = {name: value for name, value in env.items() if "KEY" not in name}
    command = ("--", sys.executable, PROGRAMS / name)
    done, seen = watch_command("--replay", "recorded.json", *command, cwd=tmp_path, env=keyless)
    assert (done.returncode, done.stdout) == (3, f"{INVENTED}\n"), done.stderr
    assert (seen.notices, provider.received) == ([], [])


def test_openai_with_its_address_in_the_code_and_its_hidden_retry(tmp_path, provider):
    provider.queue(error(429, "Slow down", headers={"retry-after-ms": "1"}), CALL, INVENTED)
    done, seen = caught(tmp_path, {}, "plain_openai.py", "error", provider.url)
    assert [each.status for each in seen.log if isinstance(each, Retry)] == [429]
    assert "HTTP 429" in done.stderr


def test_openai_agents(tmp_path, provider, env):
    provider.queue(CALL, INVENTED)
    caught(tmp_path, env, "openai_agents_sdk.py", "error")
    assert provider.received[0].path == "/v1/responses"
    replays(tmp_path, env, provider, "openai_agents_sdk.py")


@pytest.mark.parametrize(
    ("name", "outcome"), [("langchain_agent.py", "empty"), ("pydantic_agent.py", "error")]
)
def test_framework(tmp_path, provider, env, name, outcome):
    provider.queue(CALL, INVENTED)
    caught(tmp_path, env, name, outcome)


def test_anthropic(tmp_path, provider, env):
    use = {"type": "tool_use", "id": "toolu_1", "name": "price", "input": {"city": "Oslo"}}
    blocks = iter([use, {"type": "text", "text": INVENTED}])
    provider.other = lambda request: anthropic_reply(request.body, next(blocks), cached=90)
    _, seen = caught(tmp_path, env, "anthropic_loop.py", "error")
    usage = seen.turns[0].answer.usage_metadata
    assert (usage.prompt_token_count, usage.cached_content_token_count) == (100, 90)
    assert seen.observations[0].args == {"city": "Oslo"}
    replays(tmp_path, env, provider, "anthropic_loop.py")


def test_a_textbook_react_loop_whose_dotenv_overrides(tmp_path, provider):
    provider.queue("Thought: Look.\nAction: price[Oslo]", f"Action: Finish[{INVENTED}]")
    (tmp_path / ".env").write_text(dotenv(provider.env))
    caught(tmp_path, {}, "react_loop.py", "empty")


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_node_through_the_variable(tmp_path, provider, env):
    provider.queue(CALL, INVENTED)
    caught(tmp_path, env, "fetch_loop.mjs", "empty", runner="node")


OTHER_CLIENTS = """
import asyncio, sys, aiohttp, httpx, requests
url, body = sys.argv[1] + "/chat/completions", {"model": "m", "messages": [{"role": "user"}]}
assert requests.post(url, json=body).url == url
assert str(httpx.post(url, json=body, proxy="http://127.0.0.1:" + sys.argv[2]).url) == url
async def main():
    async with aiohttp.ClientSession() as session:
        await (await session.post(url, json=body)).json()
asyncio.run(main())
"""


def test_the_hook_knows_the_other_http_clients(tmp_path, provider):
    provider.respond = lambda body: "Hello."
    port = provider.url.split(":")[2].partition("/")[0]
    command = ("--", sys.executable, "-c", OTHER_CLIENTS, provider.url, port)
    done, seen = watch_command(*command, cwd=tmp_path)
    assert (done.returncode, seen.outcomes) == (0, ["answered"] * 3), done.stderr


OWN_CERTIFICATES = """
import sys, httpx2, requests
url, body = sys.argv[1] + "/chat/completions", {"model": "m", "messages": [{"role": "user"}]}
httpx2.post(url, json=body, verify=False).raise_for_status()
requests.post(url, json=body, verify="cert.pem").raise_for_status()
try:
    httpx2.post(url, json=body)
except httpx2.TransportError:
    print("refused")
"""


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https_is_trusted_just_as_the_program_would_trust_it(tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=own"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    subprocess.run(["openssl", *request.split(), *names], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    secure = Provider()
    secure._server.socket = context.wrap_socket(secure._server.socket, server_side=True)
    secure.respond = lambda body: "Hello."
    with secure:
        command = (sys.executable, "-c", OWN_CERTIFICATES, secure.url.replace("http", "https"))
        done, seen = watch_command(*command, cwd=tmp_path)
    assert (done.stdout, seen.outcomes) == ("refused\n", ["answered", "answered", "failed"])
    assert "CERTIFICATE_VERIFY_FAILED" in seen.failures[0].message
