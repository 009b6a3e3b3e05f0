"""What only the inside of a program shows: its output, and its tools' real runs."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.provider import call
from tests.support.server import COMMAND, PATIENCE, environment
from tests.support.watching import PROGRAMS, Seen, watch_command
from webui.sources.watch.commands import Command
from webui.sources.watch.driver import Watch
from webui.sources.watch.printed import is_printed

SWALLOWER = str(PROGRAMS / "swallower.py")
NEW_PYTHON = sys.executable if sys.version_info >= (3, 12) else os.getenv("TURNSCOPE_NEW_PYTHON")
needs_monitoring = pytest.mark.skipif(
    not NEW_PYTHON, reason="needs Python 3.12 or later, which TURNSCOPE_NEW_PYTHON may name"
)

ASKS = """
import json, os, sys, time, urllib.request
def ask(text):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    return json.load(reply)["choices"][0]["message"]["content"]
"""
WARNS = "print('Error: no telemetry', file=sys.stderr)"
WITH_CONTEXT = "Context: A ticket is 9.80 euros.\\nQuestion: What does a ticket cost?"


@pytest.fixture
def run(watched, provider):
    """Runs a command with no terminal, as the page does."""

    async def run(*arguments, patience=60):
        project, command = watched.project, Command(arguments)
        project.driver.shell = {**os.environ, "OPENAI_BASE_URL": provider.url}
        session = await project.create_session()
        watch = Watch(project.driver.program(command), command, patience=patience)
        project.driver.prepared[session.id] = watch
        await (await session.start(None)).wait()
        return Seen(await session.read(), session)

    return run


def output_of(seen):
    return next(each.output for each in seen.log if getattr(each, "kind", "") == "program_ended")


@pytest.mark.parametrize(
    ("code", "verdict", "notices"),
    [
        ("print(reply)", "matched", []),
        ("print('Warning', file=sys.stderr)", "matched", []),
        ("print('Saved.')", "partial", ["answer_not_printed"]),
        ("print(reply.splitlines()[0])", "partial", ["answer_not_printed"]),
        ("print(reply); print('Final answer: ')", "unverified", ["answer_printed_blank"]),
        ("print('Answer:', None)", "unverified", ["answer_printed_blank"]),
    ],
)
async def test_an_answer_that_is_not_printed_is_not_green(run, provider, code, verdict, notices):
    provider.queue("Prices:\n1. A ticket is 9.80 euros.")
    seen = await run(sys.executable, "-c", f"{ASKS}reply = ask('{WITH_CONTEXT}'); {code}")
    assert (seen.verdicts, seen.notices) == ([verdict], notices)


async def test_a_turn_that_has_ended_loses_its_green_too(run, provider):
    provider.queue("A ticket is 9.80 euros.")
    code = f"{ASKS}ask('{WITH_CONTEXT}'); time.sleep(0.3); print('Saved.')"
    seen = await run(sys.executable, "-c", code, patience=0)
    assert (seen.outcomes, seen.verdicts) == (["answered"], ["partial"])


@pytest.mark.parametrize(
    ("answer", "output", "expected"),
    [
        ("It is **9.80** euros today.", "│ It is 9.80 │\n│ euros today. │", True),
        (
            "票价是 9.80 欧元。",
            '{"text": "\\u7968\\u4ef7\\u662f 9.80 \\u6b27\\u5143\\u3002"}',
            True,
        ),
        ("One line.\nAnd another.", "{'text': 'One line.\\nAnd another.'}", True),
        ('{"euros": 9.80, "why": "The list says so."}', "euros=9.8", True),
        ("It is 9.80 euros.", "It is 19.80 euros.", False),
    ],
)
def test_an_answer_is_known_in_any_frame(answer, output, expected):
    assert is_printed(answer, output) is expected


async def test_the_draft_that_is_printed_after_its_review_is_the_answer(run, provider):
    provider.queue("def primes(n): return sieve(n)", "No need for improvement.")
    code = f"{ASKS}code = ask('Write primes.'); print(ask('Review this:\\n' + code)); print(code)"
    seen = await run(sys.executable, "-c", code)
    assert (seen.turns[0].answer.text, seen.notices) == ("def primes(n): return sieve(n)", [])


def test_output_passes_whole_and_its_end_is_kept_without_keys(tmp_path):
    key = "sk-" + "a1B2c3D4" * 5
    code = "import os; print('line\\n' * 100_000 + os.environ['OPENAI_API_KEY']); {}['missing']"
    env = {"OPENAI_API_KEY": key}
    done, seen = watch_command(sys.executable, "-c", code, cwd=tmp_path, env=env)
    assert done.stdout == "line\n" * 100_000 + f"{key}\n"
    assert "KeyError: 'missing'" in done.stderr
    assert "\n[redacted]" in output_of(seen) and len(output_of(seen)) < 100_100
    assert key not in (tmp_path / "session.json").read_text()
    [failure] = seen.failures
    assert failure.traceback.startswith("Traceback") and "line\n" not in failure.traceback


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_any_programs_lines_keep_their_order_and_no_child_is_waited_for(tmp_path):
    script = "for i in 1 2 3; do echo out$i; echo err$i >&2; done; (read x <&3; :) &"
    held, release = os.pipe()
    done = subprocess.run(
        [*COMMAND, "watch", "--no-page", "-o", "s.json", "--", "sh", "-c", f"exec 3<&0; {script}"],
        cwd=tmp_path,
        env=environment({}),
        stdin=held,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )
    os.close(held), os.close(release)
    lines = "out1\nerr1\nout2\nerr2\nout3\nerr3"
    assert lines in done.stdout
    assert output_of(Seen.in_file(tmp_path / "s.json")) == lines


AT_A_TERMINAL = """
import os, sys
print("same" if os.ttyname(0) == os.ttyname(1) == os.ttyname(2) else "other")
print("\\x1b[31mred\\x1b[0m", file=sys.stderr)
print("10%\\r100%")
print("Hello,", input(), end="")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_stays_the_programs_own(tmp_path):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "watch", "--no-page", "-o", "s.json", "--", sys.executable, "-c", AT_A_TERMINAL],
        cwd=tmp_path,
        env=environment({}),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ):
        os.close(theirs)
        os.write(ours, b"Ada\n")
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    assert b"same\r\n\x1b[31mred\x1b[0m\r\n10%\r100%\r\nHello, Ada" in shown
    assert output_of(Seen.in_file(tmp_path / "s.json")) == "same\nred\n100%\nHello, Ada"


@needs_monitoring
async def test_a_tools_time_and_its_swallowed_exception_are_seen(run, provider):
    tools = ("price", "weather", "Fare finder")
    calls = [call(tool, city=city) for tool in tools for city in ("Rome", "Oslo")]
    provider.queue([*calls, call("price", city="Nowhere")], "It is on sale.")
    seen = await run(NEW_PYTHON, SWALLOWER)
    assert [each.outcome for each in seen.observations] == [*["error", "ok"] * 3, "empty"]
    assert all(each.duration >= 0.02 and not each.gap for each in seen.observations[:4])
    for failed in seen.observations[:6:2]:
        assert (failed.text, failed.reason) == ("'Rome'", "raised")
        assert "swallower.py" in failed.traceback and "KeyError: 'Rome'" in failed.traceback
    assert [each.reason for each in seen.judged] == ["worked_around"]


BESIDE_OTHERS = """
import runpy, sys
lines, traced, m = set(), set(), sys.monitoring
for tool in (m.DEBUGGER_ID, m.COVERAGE_ID, m.PROFILER_ID, 4):
    m.use_tool_id(tool, "other")
m.register_callback(m.COVERAGE_ID, m.events.PY_START, lambda code, _: lines.add(code.co_name))
m.set_events(m.COVERAGE_ID, m.events.PY_START)
sys.settrace(lambda frame, *_: traced.add(frame.f_code.co_name))
runpy.run_path(sys.argv.pop(), run_name="__main__")
assert {"price", "loads"} <= lines & traced
"""


@needs_monitoring
async def test_a_debugger_and_coverage_work_beside_the_hook(run, provider):
    provider.queue(call("price", city="Rome"), "It is on sale.")
    seen = await run(NEW_PYTHON, "-c", BESIDE_OTHERS, SWALLOWER)
    assert (seen.outcomes, seen.flags) == (["answered"], [("price", "error")])


@needs_monitoring
@pytest.mark.parametrize(
    ("city", "outcome", "flags"),
    [("Oslo", "answered", ["ok"]), ("Rome", "failed", ["error"])],
)
async def test_a_result_that_is_printed_is_the_answer(run, provider, city, outcome, flags):
    provider.queue(call("price", city=city))
    seen = await run(NEW_PYTHON, SWALLOWER, "{}")
    assert (seen.outcomes, [each.outcome for each in seen.observations]) == ([outcome], flags)


@pytest.mark.parametrize(
    ("prints", "outcome"),
    [("It is 120 euros.", "answered"), ("None", "failed"), ("Error: it is down", "failed")],
)
async def test_an_unseen_result_may_be_the_answer_but_is_not_green(run, provider, prints, outcome):
    provider.queue(call("price", city="Oslo"))
    seen = await run(
        sys.executable, "-c", f"{ASKS}ask('Price?'); print({prints!r}, flush=True); {WARNS}"
    )
    assert (seen.outcomes, seen.verdicts) == ([outcome], [])
    assert ("result_not_seen" in seen.notices) is (outcome == "answered")
