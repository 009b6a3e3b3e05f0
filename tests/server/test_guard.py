"""The guard, on servers that listen on loopback only."""

import json
import os
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from tests.support.hosts import BARE_AGENT
from tests.support.server import python, served, write_files
from webui.server.accounts import is_held_by_own_process, is_own_account
from webui.server.guard import RequestGuard
from webui.server.listening import listen

LIST_ROUTES = """
import json, pathlib, sys
import nicegui
from fastapi.openapi.utils import get_openapi
from webui.server.host import Host
from webui.server.serving import create_application
from webui.ui.app import mount

def routes(holder, prefix=""):
    for route in holder.routes:
        if inner := getattr(route, "original_router", None):
            yield from routes(inner, prefix)
        elif getattr(route, "routes", None):
            yield from routes(route, prefix + route.path)
        else:
            for method in getattr(route, "methods", None) or ["GET", "POST"]:
                yield method, prefix + route.path

host = Host(pathlib.Path(sys.argv[1]))
application = create_application(host)
mount(application, host)
print(json.dumps(sorted(set(routes(application)))))
"""
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("apps"), {"shop/agent.py": BARE_AGENT})


@pytest.fixture(scope="module")
def routes(folder):
    listed = json.loads(python("-c", LIST_ROUTES, folder, cwd=folder).stdout)
    paths = {path for _, path in listed}
    assert {"/run_sse", "/docs"} <= paths
    assert any(path.startswith("/_nicegui_ws") for path in paths)
    found = [(method, re.sub(r"{.*?}", "x", path) or "/") for method, path in listed]
    return [*found, ("GET", "/"), ("GET", "/no/such/page"), ("OPTIONS", "/run")]


@pytest.fixture(scope="module")
def local(folder):
    with served("web", folder) as server:
        server.token = re.search(r"\?token=(\S+)", server.output)[1]
        yield server


@pytest.fixture(scope="module")
def shared(folder):
    """As behind a proxy, which needs the token just as an outside address does."""
    with served("web", folder, "--allow-host", "class.test") as server:
        server.token = re.search(r"\?token=(\S+)", server.output)[1]
        yield server


def ask(server, path="/health", method="GET", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    try:
        connection.request(method, path, headers=headers)
        return connection.getresponse()
    finally:
        connection.close()


@pytest.mark.parametrize("foreign", [{"Host": "other.test"}, {"Origin": "http://other.test"}])
def test_every_route_and_the_socket_refuse_a_foreign_header(local, routes, foreign):
    assert {ask(local, path, method, **foreign).status for method, path in routes} == {403}
    assert ask(local, SOCKET, **UPGRADE, **foreign).status == 403
    assert ask(local, SOCKET, **UPGRADE, Origin=local.url).status == 101


@pytest.mark.parametrize("wrong", [{}, {"Authorization": "Bearer wrong"}])
def test_every_route_and_the_socket_need_the_token(shared, routes, wrong):
    assert {ask(shared, path, method, **wrong).status for method, path in routes} == {401}
    assert ask(shared, SOCKET, **UPGRADE, **wrong).status == 403
    assert ask(shared, SOCKET, **UPGRADE, Authorization=f"Bearer {shared.token}").status == 101


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("LOCALHOST", 200),
        ("[::1]:9000", 200),
        ("localhost.other.test", 403),
        ("127.0.0.1.other.test", 403),
        ("other.test@localhost", 403),
        ("localhost/other.test", 403),
        ("localhost:other", 403),
        ("[::1", 403),
        ("", 403),
    ],
)
def test_which_host_headers_are_local(local, host, status):
    assert ask(local, Host=host).status == status


@pytest.mark.parametrize("origin", ["null", "http://127.0.0.1:1", "http://localhost", ""])
def test_an_origin_must_be_this_very_server(local, origin):
    assert ask(local, Origin=origin).status == 403


def test_the_printed_address_trades_its_token_for_a_cookie(shared):
    arrival = ask(shared, f"/?token={shared.token}&app=shop")
    assert (arrival.status, arrival.headers["location"]) == (303, "/?app=shop")
    assert "HttpOnly" in arrival.headers["set-cookie"]
    cookie = arrival.headers["set-cookie"].partition(";")[0]
    assert ask(shared, "/?app=shop", Cookie=cookie).status == 200
    assert ask(shared, SOCKET, **UPGRADE, Cookie=cookie).status == 101
    assert ask(shared, Cookie=cookie, Origin="http://other.test").status == 403
    assert ask(shared, "/?token=%E9%94%99").status == 401


def test_a_token_does_not_open_the_door_to_any_name(shared):
    bearer = f"Bearer {shared.token}"
    assert ask(shared, Host="class.test", Authorization=bearer).status == 200
    assert ask(shared, Host="other.test", Authorization=bearer).status == 403


def test_every_server_has_a_token_which_only_the_default_one_spares_its_own_account(monkeypatch):
    def access(*options):
        bound = listen("127.0.0.1", 0, *options)
        bound.socket.close()
        assert bound.access.token in bound.url_of()
        assert bound.access.token not in bound.url_for_browser()
        return bound.access

    monkeypatch.delenv("TURNSCOPE_TOKEN", raising=False)
    made = [access(), access(["class.test"]), access([], "/turnscope")]
    assert [each.admits_own_account for each in made] == [True, False, False]
    assert len({each.token for each in made if len(each.token) >= 32}) == 3
    monkeypatch.setenv("TURNSCOPE_TOKEN", "chosen")
    assert (access().token, access().admits_own_account) == ("chosen", False)


ASK_AS_NOBODY = """
import os, sys, encodings.idna
from http.client import HTTPConnection
os.setuid(65534)
for headers in ({}, {"Authorization": "Bearer " + sys.argv[2]}):
    connection = HTTPConnection(sys.argv[1])
    connection.request("GET", "/list-apps", headers=headers)
    print(connection.getresponse().status)
"""


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="Only root can be another account.")
def test_another_account_needs_the_token_of_the_default_server(local):
    assert ask(local, "/list-apps").status == 200
    done = python("-c", ASK_AS_NOBODY, urlsplit(local.url).netloc, local.token)
    assert done.stdout.split() == ["401", "200"], done.stderr


@pytest.mark.parametrize("header", ["X-Forwarded-For", "X-Forwarded-Prefix", "Forwarded", "Via"])
def test_a_proxy_under_our_own_account_needs_the_token(local, header):
    assert ask(local, **{header: "127.0.0.1"}).status == 401
    assert ask(local, **{header: "127.0.0.1"}, Authorization=f"Bearer {local.token}").status == 200


def test_our_own_browser_is_given_no_token_to_keep(local):
    arrival = ask(local, f"/?token={local.token}&app=shop")
    assert (arrival.status, arrival.headers["location"]) == (303, "/?app=shop")
    assert "set-cookie" not in arrival.headers


async def test_the_ticket_for_the_browser_signs_in_once():
    bound = listen("127.0.0.1", 0, ["class.test"])
    guard = RequestGuard(PlainTextResponse("page"), PlainTextResponse("link"), bound.access)
    with bound.socket, socket.create_connection(bound.socket.getsockname()) as browser:
        transport = httpx2.ASGITransport(guard, client=browser.getsockname())
        async with httpx2.AsyncClient(transport=transport) as client:
            assert (await client.get(bound.url_for_browser())).status_code == 303
            assert (await client.get(bound.url)).text == "page"
            client.cookies.clear()
            assert (await client.get(bound.url_for_browser())).status_code == 401


@pytest.mark.parametrize("is_own", [is_own_account, is_held_by_own_process])
def test_only_an_open_socket_of_ours_counts_as_our_account(is_own):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            ends = client.getsockname(), server.getsockname()
            assert is_own(*ends)
            assert not is_own(("127.0.0.1", 1), ends[1])
        assert not is_own(*ends)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes.")
def test_data_is_private_also_in_a_folder_from_an_earlier_version(tmp_path):
    write_files(tmp_path, {"new/agent.py": BARE_AGENT, "old/agent.py": BARE_AGENT})
    old = write_files(tmp_path / "old/.turnscope", {"sessions.db": ""})
    old.chmod(0o755)
    (old / "sessions.db").chmod(0o644)
    with served("api_server", tmp_path) as server:
        assert ask(server, "/apps/new/users/u/sessions/s", "POST").status == 200
        paths = [*tmp_path.glob("*/.turnscope"), *tmp_path.glob("*/.turnscope/*.db")]
        assert len(paths) == 4
        assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("path", ["/", "/health", "/docs"])
def test_responses_forbid_remote_content_and_framing(local, path):
    policy = ask(local, path).headers["content-security-policy"]
    assert "img-src 'self' data: blob:" in policy
    assert "frame-ancestors 'none'" in policy
