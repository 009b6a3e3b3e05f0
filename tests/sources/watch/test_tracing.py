"""A watched program that has OpenTelemetry tracing of its own."""

import json
import sys
import urllib.request

from tests.support.server import served, wait_until
from tests.support.watching import PROGRAMS, watch_command
from webui.log.turns import Turns
from webui.sources.watch.tracing import tracing_of


def test_spans_name_and_join_the_calls_and_still_reach_the_programs_collector(tmp_path, provider):
    provider.queue("A", "Hello.", "B", "Good day.")
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": provider.key}
    (folder := tmp_path / "own").mkdir()
    with served("web", folder) as collector:
        command = (sys.executable, PROGRAMS / "traced_pipeline.py", f"{collector.url}/v1/traces")
        done, seen = watch_command("--", *command, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stderr
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        wait_until(lambda: json.load(direct.open(f"{collector.url}/apps/own/users/user/sessions")))
    speakers = [
        [e.author for e in turn.events if e.turnscope.model_call] for turn in Turns(seen.log)
    ]
    assert speakers == [["router", "greeter"], ["router", "greeter"]]
    assert not any("traceparent" in each.headers for each in provider.received)


def test_a_program_without_the_hook_is_known_by_its_traceparent():
    assert tracing_of(None, {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}).trace == "ab" * 16
    assert tracing_of(None, {"traceparent": f"00-{'0' * 32}-{'cd' * 8}-01"}).trace is None
