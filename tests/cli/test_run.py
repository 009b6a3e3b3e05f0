import json
import os
import signal
import subprocess

import pytest

from tests.support.provider import Gate, Reply, call, error
from tests.support.server import COMMAND, PATIENCE, environment, turnscope, write_files
from webui.base.limits import MAX_MESSAGE_CHARS

AGENT = '''
import subprocess, sys
from webui import LlmAgent
from webui.runtime.tools import FunctionTool

print("noise from the import")

def stock(item: str) -> str:
    """Counts an item."""
    subprocess.run([sys.executable, "-c", "print('noise from a child')"])
    return {"apple": "12 in stock", "trick": "\\x1b]0;owned\\x07\\x9b2J"}.get(item, "")

def refund(amount: int) -> str:
    return f"refunded {amount}"

root_agent = LlmAgent(name="clerk", tools=[stock, FunctionTool(refund, require_confirmation=True)])
'''
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


@pytest.fixture
def shop(tmp_path):
    return write_files(tmp_path, {"shop/agent.py": AGENT}) / "shop"


@pytest.fixture
def run(shop, provider):
    return lambda *args, **options: turnscope("run", shop, *args, env=provider.env, **options)


def test_piped_output_is_the_answer_alone(run, provider):
    provider.queue(Reply("Let me look.", calls=[call("stock", item="apple")]), "有 12 个。")
    done = run("How many apples?")
    assert (done.returncode, done.stdout) == (0, "有 12 个。\n")
    for expected in ("stock (ok): 12 in stock", "Verdict: matched", "noise from a child"):
        assert expected in done.stderr


def test_jsonl_is_the_log_then_the_outcome_and_a_fault_is_labelled(run, provider):
    provider.queue(call("stock", item="apple"), "There are 40, at 3 euros each.")
    done = run("How many?", "--jsonl", "--fault", "stock=error")
    *entries, last = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, last) == (3, {"outcome": "answered", "verdict": "unverified"})
    assert [each.get("seq") or each["turnscope"]["seq"] for each in entries] == [1, 2, 3, 4, 5, 6]
    [observation] = entries[3]["turnscope"]["observations"]
    assert (observation["outcome"], observation["origin"]) == ("error", "injected")


def test_a_chat_takes_a_message_a_line_and_a_script_learns_of_any_trouble(run, provider):
    provider.queue("One.", Reply("Cut sh", finish="length"), error(401, "bad key"), "Four.")
    done = run(input="\ufeffone\r\n\ntwo\nthree\nfour")
    assert (done.returncode, done.stdout) == (3, "One.\nCut sh\nFour.\n")
    assert provider.requests[0]["messages"][-1]["content"] == "one"
    assert "cut short" in done.stderr
    assert "bad key" in done.stderr


def test_a_huge_message_arrives_whole_and_one_past_the_limit_does_not_end_the_chat(run, provider):
    log = "第 1 行 " + "x" * 2_000_000 + " the end"
    provider.queue("Read.")
    done = run("--jsonl", input=f"{'x' * (MAX_MESSAGE_CHARS + 1)}\n{log}")
    lines = map(json.loads, done.stdout.splitlines())
    assert [line["outcome"] for line in lines if "verdict" in line] == ["failed", "answered"]
    assert (done.returncode, f"{MAX_MESSAGE_CHARS:,}" in done.stderr) == (2, True)
    assert provider.requests[0]["messages"][-1]["content"] == log


def test_input_in_another_encoding_is_shown_or_refused(run, provider):
    provider.queue("One", "Two")
    done = run("-", input="最後一班渡輪幾點開".encode("big5"))
    assert (done.returncode, "read as big5hkscs: '最後一班" in done.stderr) == (0, True)
    lines = "你好\n".encode("gbk")
    done = run(input=lines)
    assert (done.returncode, "--encoding" in done.stderr) == (2, True)
    assert run("--encoding", "gbk", input=lines).returncode == 0
    sent = [request["messages"][-1]["content"] for request in provider.requests]
    assert sent == ["最後一班渡輪幾點開", "你好"]


def test_an_unknown_model_fails_and_offers_the_configured_one(run, shop, provider):
    write_files(shop, {"agent.py": AGENT.replace('"clerk"', '"clerk", model="gone"')})
    provider.queue(error(404, "The model gone does not exist", code="model_not_found"), "Hello.")
    done = run("hi")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"--model {provider.model}" in done.stderr
    assert run("-", "--model", provider.model, input="two\nlines").stdout == "Hello.\n"
    assert provider.requests[-1]["model"] == provider.model
    assert provider.requests[-1]["messages"][-1]["content"] == "two\nlines"


def test_a_pause_exits_4_and_a_later_chat_approves_it(run, provider):
    provider.queue(call("refund", amount=5), "Refunded 5.")
    paused = run("Refund me", "--session-id", "s1")
    assert (paused.returncode, paused.stdout) == (4, "")
    assert 'approval of refund({"amount": 5})' in paused.stderr
    approved = run("--session-id", "s1", input="maybe\ny\n")
    assert (approved.returncode, approved.stdout) == (0, "Refunded 5.\n")
    assert provider.requests[-1]["messages"][-1]["content"] == "refunded 5"


@pytest.mark.parametrize("flags", [(), ("--jsonl",)])
def test_escapes_from_models_and_tools_are_inert(run, provider, flags):
    trick = "\x1b[2J\x1b]52;c;eA==\x07\x9b1m\u202e\x08"
    provider.queue([call("stock", item="trick"), call(f"x{trick}")], f"a{trick}b")
    done = run("go", *flags)
    assert "a\\u001b[2J" in done.stdout
    assert not set("\x1b\x07\x9b\u202e\x08") & set(done.stdout + done.stderr)
    if flags:
        assert (
            json.loads(done.stdout.splitlines()[-3])["content"]["parts"][0]["text"][1:-1] == trick
        )


def test_wrong_usage_and_settings_exit_2_with_the_cause(run, shop):
    unset = turnscope("run", shop, "hi")
    assert (unset.returncode, "LLM_BASE_URL" in unset.stderr) == (2, True)
    mistyped = run("hi", "--fault", "stok=error")
    assert (mistyped.returncode, "Its tools are: stock, refund" in mistyped.stderr) == (2, True)
    assert run("hi", "--session-id", " ").returncode == 2
    write_files(shop, {"agent.py": "x = 1\ny = x / 0"})
    broken = run("hi")
    assert (broken.returncode, 'agent.py", line 2' in broken.stderr) == (2, True)


def test_an_app_for_adk_is_shown_the_two_ways_forward(shop):
    hider = "import sys\nsys.modules['google'] = None\n"
    write_files(shop, {"agent.py": hider + "from google.adk import Agent"})
    done = turnscope("run", shop, "hi")
    assert done.returncode == 2
    assert "pip install google-adk" in done.stderr
    assert "replace google.adk and google.genai with webui.runtime" in done.stderr


@posix_only
def test_a_terminal_gets_the_text_as_it_streams_and_ctrl_c_keeps_it(run, shop, provider):
    gate = Gate(after=1)
    provider.queue(Reply(["The first half", " and the rest"], gate=gate), "Going on.")
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        [*COMMAND, "run", shop, "go", "--session-id", "s1"],
        env=environment(provider.env),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    try:
        seen = b""
        while b"The first half" not in seen:
            seen += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        seen += os.read(screen, 4096)
    finally:
        process.kill()
        os.close(screen)
        gate.open()
    assert (seen.count(b"The first half"), b"Stopped." in seen) == (1, True)
    assert b"Traceback" not in seen
    assert run("and?", "--session-id", "s1").returncode == 0
    assert "The first half" in str(provider.requests[-1])


def test_a_session_is_exported_as_json_and_html(run, shop, provider, tmp_path):
    provider.queue("<b>Hello</b>")
    data = ("--data-dir", tmp_path / "data")
    run("hi", "--session-id", "s1", *data)
    for name in ("s.json", "s.html"):
        assert turnscope("export", shop, "s1", "-o", tmp_path / name, *data).returncode == 0
    assert "<b>Hello</b>" in str(json.loads((tmp_path / "s.json").read_bytes()))
    assert "&lt;b&gt;Hello" in (tmp_path / "s.html").read_text(encoding="utf-8")
    assert not (shop / ".turnscope").exists()
    missing = turnscope("export", shop, "s2", "-o", tmp_path / "no.json", *data)
    assert (missing.returncode, (tmp_path / "no.json").exists()) == (2, False)
