import re
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.every_agent import KINDS, play, source
from tests.support.provider import Gate, Reply, error
from tests.support.server import PATIENCE, in_process, running, turnscope, write_files

VERSION_1 = Path(__file__).with_name("eval_v1")
"""Written by the first release. Never change these files: every later release must run them."""


@pytest.fixture
def shop(tmp_path):
    folder = write_files(tmp_path, {"shop/agent.py": source(KINDS["approval"])}) / "shop"
    shutil.copytree(VERSION_1, folder / "evals")
    return folder


def test_a_version_1_test_passes_with_no_model_and_leaves_nothing_behind(shop):
    done = turnscope("eval", shop)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("[1/1] prices .. passed")
    assert not (shop / "runs.txt").exists()
    assert not (shop / ".turnscope").exists()


def test_failures_and_broken_files_are_reported_and_written_as_junit(shop, provider, tmp_path):
    hello = "version: 1\nturns:\n- user: Price of oil?\n  expect: {answer_contains: '58'}\n"
    write_files(shop / "evals", {"a-broken.yml": "version: 1\nturns:\n- usr: x\n", "b.yaml": hello})
    provider.queue("\x1b[2J<&> ]]> 没有")
    provider.respond = play
    report = tmp_path / "reports" / "junit.xml"
    done = turnscope("eval", shop, "--live", "--junit", report, env=provider.env)
    assert done.returncode == 1
    assert done.stdout.endswith("1 passed, 1 failed, 1 error\n")
    assert "a-broken.yml, line 3" in done.stdout
    assert "\x1b" not in done.stdout
    broken, failed, passed = ElementTree.parse(report).iter("testcase")
    assert "line 3" in broken.find("error").get("message")
    assert "\\x1b[2J<&> ]]> 没有" in failed.find("failure").text
    assert (passed.get("name"), list(passed)) == ("prices", [])


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["nope"], "The tests are: prices."),
        (["--live"], "No model is connected"),
        (["--live", "--recorded"], "only one of"),
        (["--model", "big"], "Add --live"),
    ],
)
def test_wrong_usage(shop, args, said):
    done = in_process("eval", shop, *args)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_nothing_to_run_is_no_success(shop):
    shutil.rmtree(shop / "evals")
    done = in_process("eval", shop)
    assert (done.returncode, "nothing to run" in done.stderr) == (2, True)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX signals")
def test_ctrl_c(shop, provider):
    gate = Gate()
    provider.queue(Reply("Wait for it.", gate=gate))
    with running("-m", "webui", "eval", shop, "prices.yaml", "--live", env=provider.env) as process:
        assert gate.reached.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), "Traceback" in process.stdout.read()) == (130, False)


def test_a_key_in_a_case_is_sent_but_not_kept(tmp_path, provider):
    key = "ghp_" + "7Zp3xW9mK2vB8nL5tR1" * 2
    message = f"Does the token that I was given, {key}, work?"
    files = {
        "agent.py": source(KINDS["llm"]),
        "cases.csv": f'message,answer_contains\n"{message}",{key}',
    }
    write_files(tmp_path, files)
    provider.respond = lambda body: "No."
    options = ("--cases", "cases.csv", "--junit", "junit.xml", "--csv", "out.csv")
    done = turnscope("eval", ".", *options, cwd=tmp_path, env=provider.env)
    assert done.returncode == 1 and message in str(provider.requests)
    for name in ("junit.xml", "out.csv", ".turnscope/sessions.db"):
        kept = (tmp_path / name).read_bytes()
        assert b"[redacted]" in kept and key[:12].encode() not in kept, name


def test_a_table_of_cases_on_two_models(tmp_path, provider):
    shop = write_files(tmp_path, {"shop/agent.py": source(KINDS["llm"])}) / "shop"
    cases, report, sheet = (tmp_path / name for name in ("cases.csv", "junit.xml", "out.csv"))
    cases.write_text("Message;Answer_Contains\nPrice of jam?;41\n;\nPrice of tea?;12\n", "utf-16")
    provider.queue(error(401, "Wrong key."))
    provider.respond = lambda body: "It is 1200." if body["model"] == "small" else play(body)
    table = ("--cases", cases, "--repeat", "5", "--model", "big", "--model", "small")
    done = turnscope("eval", shop, *table, "--junit", report, "--csv", sheet, env=provider.env)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(
        "20 runs (2 cases x 2 columns x 5 repeats). Tools really run: lookup."
    )
    assert re.search(r"A +big +9/9 +100% \(70% to 100%\)", done.stdout)
    assert re.search(r"B +small +0/10 .* worse", done.stdout)
    assert done.stdout.endswith("9 passed, 10 failed, 1 provider failure\n")
    first, second, *_ = runs = list(ElementTree.parse(report).iter("testcase"))
    assert len({each.get("name") for each in runs}) == 20
    assert (first.get("name"), first[0].get("type")) == ("Price of jam? [big] #1", "provider")
    assert (second.get("name"), second[0].tag) == ("Price of jam? [small] #1", "failure")
    assert sheet.read_text("utf-8-sig").count('"small"') == 20

    done = turnscope("eval", shop, "--resume", env=provider.env)
    assert done.stdout.endswith("10 passed, 10 failed\n"), done.stderr


def test_a_test_that_is_named_twice_runs_twice(shop):
    done = in_process("eval", shop, "prices", "prices")
    assert "No tool was run" in done.stdout
    assert done.stdout.endswith("2 passed\n")


def test_renewing_says_what_it_did(shop, provider):
    provider.respond = play
    agent = shop / "agent.py"
    agent.write_text(agent.read_text("utf-8").replace('"jam": 41', '"jam": 4100'), "utf-8")
    done = in_process("eval", shop, "--record", env=provider.env)
    assert (done.returncode, "was not renewed" in done.stdout) == (1, True)
    assert '["41"] -> ["4100"]' in done.stdout
    done = in_process(
        "eval",
        shop,
        "--record",
        "--accept",
        "--junit",
        report := shop / "report.xml",
        env=provider.env,
    )
    assert 'failures="0"' in report.read_text("utf-8")
    assert (done.returncode, "now expects" in done.stdout) == (0, True), done.stdout
    assert in_process("eval", shop, "--real-tools").returncode == 0
