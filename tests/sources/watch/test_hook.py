"""A Python program makes its own calls, in every HTTP library, and the hook reports them."""

import sys

import pytest

from tests.support.provider import Provider, Reply, error
from tests.support.watching import DESK, PROGRAMS, desk_model, watch_command

EVERY_CLIENT = ("--", sys.executable, PROGRAMS / "every_client.py")
CLIENTS = 5


def test_each_library_keeps_its_own_proxy_and_replays_past_it(tmp_path, provider):
    provider.respond = lambda body: Reply("one two three", delay=0.01)
    proxy = provider.url.removesuffix("/v1").replace("//", "//ann:secret@")
    with Provider() as direct:
        command = (*EVERY_CLIENT, direct.url, proxy)
        env = {"HTTP_PROXY": direct.url.removesuffix("/v1")}
        done, seen = watch_command(*command, cwd=tmp_path, env=env)
        recording = (tmp_path / "session.json").rename(tmp_path / "recorded.json")
        again, _ = watch_command("--replay", recording, *command, cwd=tmp_path, env=env)
    assert [turn.answer.text for turn in seen.turns] == ["one two three"] * CLIENTS, done.stderr
    assert (again.returncode, again.stdout) == (0, done.stdout), again.stderr
    assert (len(provider.received), direct.received) == (CLIENTS, [])
    for request in provider.received:
        assert "proxy-authorization" in request.headers and "turnscope" not in str(request.headers)


def test_each_library_sends_a_changed_request_and_has_its_refusal_read(tmp_path, provider):
    provider.respond = lambda body: error(400, f"{body['model']} takes no such request")
    done, seen = watch_command("--model", "other", *EVERY_CLIENT, provider.url, cwd=tmp_path)
    assert ["other takes no such" in each.message for each in seen.failures] == [True] * CLIENTS
    assert done.stdout.count("Error\n") == CLIENTS


@pytest.mark.parametrize("fault", [(), ("--fault", "model=cut_stream")])
def test_each_library_meets_a_cut_stream_as_its_own_error(tmp_path, provider, fault):
    provider.respond = lambda body: Reply("word " * 30, cut_after=None if fault else 9)
    done, seen = watch_command(*fault, *EVERY_CLIENT, provider.url, cwd=tmp_path)
    assert [each.error_type for each in seen.failures] == ["ProviderUnavailableError"] * CLIENTS
    assert all(each.partial_text.startswith("word") for each in seen.failures[:3])
    assert done.stdout.splitlines()[1:3] == ["ChunkedEncodingError", "RemoteProtocolError"]


UNDER_UVLOOP = """
import asyncio, sys, uvloop
async def main():
    await (await asyncio.create_subprocess_exec(sys.executable, "-I", sys.argv[1], "One?")).wait()
uvloop.run(main())
"""


def test_a_child_that_uvloop_starts_is_caught(tmp_path, provider):
    pytest.importorskip("uvloop")
    provider.respond = desk_model
    command = (sys.executable, "-c", UNDER_UVLOOP, DESK[1])
    _, seen = watch_command(*command, cwd=tmp_path, env={"OPENAI_BASE_URL": provider.url})
    assert seen.verdicts == ["matched"]


OTHER_SERVICE = """
import sys, urllib.request
urllib.request.urlopen(sys.argv[1] + "/models").read()
try:
    urllib.request.urlopen(sys.argv[1] + "/messages", b'{"to": "Ann"}')
except OSError:
    pass
"""


def test_a_tools_own_requests_are_not_recorded(tmp_path, provider):
    done, _ = watch_command(sys.executable, "-c", OTHER_SERVICE, provider.url, cwd=tmp_path)
    assert len(provider.received) == 2 and "No call to a model was seen" in done.stderr
