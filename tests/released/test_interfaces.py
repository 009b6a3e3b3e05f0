"""The released commands, flags and HTTP routes still take what they took. Additions pass."""

import httpx2

from tests.released.interfaces import commands, losses, read_snapshot, routes
from tests.support.server import served


def test_commands_and_flags():
    assert list(losses(read_snapshot()["commands"], commands())) == []


def test_routes(shop_folder):
    with served("api_server", shop_folder) as server:
        assert list(losses(read_snapshot()["routes"], routes(server.url))) == []
        assert httpx2.get(f"{server.url}/docs", trust_env=False).status_code == 200


def test_only_a_removal_or_a_new_demand_is_a_break():
    released = {"kept": "$1 [--a]", "narrowed": "[$1] [--a]", "dropped": ""}
    now = {"kept": "[$1] [--a] [--b=]", "narrowed": "$1 [--a=]", "added": "$1"}
    assert list(losses(released, now)) == [
        "narrowed lost [--a]",
        "narrowed now requires $1",
        "dropped is gone",
    ]
