"""The guard, on servers that listen on loopback only."""

import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.support.hosts import BARE_AGENT
from tests.support.server import python, served, write_files
from webui.server.listening import access_token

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


def test_a_token_is_made_for_every_address_beyond_loopback(monkeypatch):
    monkeypatch.delenv("TURNSCOPE_TOKEN", raising=False)
    assert access_token("127.0.0.1", []) is access_token("::1", []) is None
    tokens = {access_token(address, []) for address in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(tokens) == 3
    assert all(len(token) >= 32 for token in tokens)


@pytest.mark.parametrize("path", ["/", "/health", "/docs"])
def test_responses_forbid_remote_content_and_framing(local, path):
    policy = ask(local, path).headers["content-security-policy"]
    assert "img-src 'self' data: blob:" in policy
    assert "frame-ancestors 'none'" in policy
