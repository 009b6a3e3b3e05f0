"""A watched program's proxies and redirects work as they do when it runs alone."""

import asyncio
import shutil
import ssl
import sys

import pytest

from tests.support.provider import Provider, Raw
from tests.support.proxies import HOST, ForwardProxy, make_certificate
from tests.support.watching import PROGRAMS, watch_command

EVERY_CLIENT = ("--", sys.executable, PROGRAMS / "every_client.py")
CLIENTS = 5
KEY = "own-secret-" + "0123456789"
NODE = (
    "node",
    "--input-type=module",
    "-e",
    """
    const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
      body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] }),
    });
    console.log((await response.json()).choices[0].message.content);
    """,
)
HTTPX = """
import httpx, os
body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
reply = httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body).json()
print(reply["choices"][0]["message"]["content"])
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@pytest.fixture
async def proxy():
    async with ForwardProxy().running() as running:
        yield running


@pytest.fixture
def behind_proxy(tmp_path):
    """A provider at an https address that only the proxy can reach, and the variables for it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    make_certificate(pem := tmp_path / "own.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(pem)
    with Provider(tls=context) as provider:
        provider.respond = lambda body: "Hello."
        url = provider.url.replace("127.0.0.1", HOST)
        unset = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "all_proxy", "NO_PROXY"], "")
        trust = dict.fromkeys(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"], pem)
        yield provider, {**unset, **trust, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}


@pytest.mark.parametrize("change", [(), ("--model", "other")])
async def test_a_proxy_to_an_https_address_sees_only_a_tunnel(
    tmp_path, proxy, behind_proxy, change
):
    provider, env = behind_proxy
    command = (*change, *EVERY_CLIENT, env["OPENAI_BASE_URL"], proxy.url("http"))
    done, seen = await asyncio.to_thread(watch_command, *command, cwd=tmp_path, env=env)
    assert seen.outcomes == ["answered"] * CLIENTS, done.stdout
    assert proxy.tunnels == ["http"] * CLIENTS and b"messages" not in proxy.seen
    assert not any("proxy-authorization" in each.headers for each in provider.received)
    assert {each["model"] for each in provider.requests} == {"other" if change else "m"}


@pytest.mark.parametrize(
    ("command", "variable", "scheme"),
    [
        pytest.param((sys.executable, "-c", HTTPX), "all_proxy", "socks5"),
        pytest.param(NODE, "all_proxy", "socks5", marks=needs_node),
        pytest.param(NODE, "https_proxy", "http", marks=needs_node),
    ],
)
async def test_the_shells_proxy_and_its_password_are_used(
    tmp_path, proxy, behind_proxy, command, variable, scheme
):
    provider, env = behind_proxy
    env[variable] = proxy.url(scheme)
    done, seen = await asyncio.to_thread(watch_command, "--", *command, cwd=tmp_path, env=env)
    assert (done.stdout, seen.outcomes, proxy.tunnels) == ("Hello.\n", ["answered"], [scheme])
    assert KEY.encode() not in proxy.seen
    assert "proxy-authorization" not in provider.received[0].headers


def redirect(provider, location):
    """Has the provider answer only under /v2, and send every other request to the location."""
    provider.routes, provider.respond = ("/v2/chat/completions",), lambda body: "Hello."
    provider.other = lambda request: Raw("", 307, headers={"location": location})


@pytest.mark.parametrize("is_relative", [True, False])
def test_each_library_follows_a_redirect_or_not_as_it_does_alone(tmp_path, provider, is_relative):
    with Provider(path="/v2") as other:
        redirect(other, "")
        redirect(provider, f"{'/v2' if is_relative else other.url}/chat/completions")
        done, seen = watch_command(*EVERY_CLIENT, provider.url, cwd=tmp_path)
        recording = (tmp_path / "session.json").rename(tmp_path / "recorded.json")
        received = [*provider.received, *other.received]
        again, _ = watch_command("--replay", recording, *EVERY_CLIENT, provider.url, cwd=tmp_path)
    # Of the five, only requests and aiohttp repeat a POST at another address by default.
    assert seen.outcomes == ["failed", "answered", "failed", "failed", "answered"], done.stderr
    assert (again.stdout, [*provider.received, *other.received]) == (done.stdout, received)
    assert "turnscope" not in str([each.headers for each in received])


@needs_node
@pytest.mark.parametrize("is_relative", [True, False])
def test_node_follows_a_redirect_and_its_key_stays_with_its_host(tmp_path, provider, is_relative):
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": KEY}
    with Provider(path="/v2") as other:
        redirect(other, "")
        redirect(provider, f"{'/v2' if is_relative else other.url}/chat/completions")
        done, seen = watch_command("--", *NODE, cwd=tmp_path, env=env)
        recording = (tmp_path / "session.json").rename(tmp_path / "recorded.json")
        again, _ = watch_command("--replay", recording, "--", *NODE, cwd=tmp_path, env=env)
    assert (done.returncode, done.stdout, seen.outcomes) == (0, "Hello.\n", ["answered"])
    assert (again.returncode, again.stdout) == (0, "Hello.\n"), again.stderr
    _, followed = [*provider.received, *other.received]
    assert ("authorization" in followed.headers) is is_relative
