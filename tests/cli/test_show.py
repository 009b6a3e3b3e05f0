"""`sessions`, `show` and `save-test`, on the walk-through's app."""

import json

import pytest

from tests.support.cafe import fix, write_cafe
from tests.support.server import in_process, turnscope

DEMO = "--model", "demo"


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    folder = write_cafe(tmp_path_factory.mktemp("apps"))
    turnscope("run", folder, "How much is an espresso?", "--session-id", "good", *DEMO)
    turnscope("run", folder, "How much is a Flat White?", "--session-id", "bad", *DEMO)
    return folder


def test_sessions_are_listed_newest_first_with_their_problems(cafe):
    listed = json.loads(turnscope("sessions", cafe, "--json").stdout)
    assert [(each["id"], each["problems"]) for each in listed] == [("bad", 2), ("good", 0)]
    _, row, more = turnscope("sessions", cafe, "--limit", 1).stdout.splitlines()
    assert row.split()[2:] == ["bad", listed[0]["model"], "2", *listed[0]["title"].split()]
    assert "newest 1 of 2" in more


def test_show_leads_with_the_problem_and_gives_a_row_whole(cafe):
    text = turnscope("show", cafe).stdout
    assert text.index("price_of failed or gave nothing") < text.index("Remedy:")
    assert text.index("Remedy:") < text.index("Turn 1: answered; verdict unverified")
    assert turnscope("show", "bad", cwd=cafe).stdout == text
    [turn] = json.loads(turnscope("show", cafe, "last", "--json").stdout)["turns"]
    [call] = turn["calls"]
    assert (turn["user"], turn["answer"]) == ("How much is a Flat White?", "That is €4.50.")
    assert (turn["outcome"], turn["verdict"]) == ("answered", "unverified")
    assert [each["kind"] for each in turn["problems"]] == ["failed_call"]
    assert (call["tool"], call["arguments"]) == ("price_of", {"drink": "Flat White"})
    assert call["outcome"] == "empty" and call["seconds"] >= 0
    assert f"| {call['result']}" in turnscope("show", cafe, "--row", call["row"]).stdout
    request = turnscope("show", cafe, "--row", turn["answer_row"], "--request").stdout
    assert "Look up every price." in request


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["nope"], "Session not found"), (["--row", 99], "no row #99"), (["--user-id", "x"], "yet")],
)
def test_show_says_what_is_not_there(cafe, arguments, said):
    done = in_process("show", cafe, *arguments)
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr


def test_a_folder_of_imported_sessions_is_read_too(cafe, tmp_path):
    turnscope("export", cafe, "bad", "-o", file := tmp_path / "bad.json")
    other = write_cafe(tmp_path)
    turnscope("import", other, file)
    (other / "agent.py").unlink()
    [turn] = json.loads(turnscope("show", other, "--json").stdout)["turns"]
    assert turn["verdict"] == "unverified"
    refused = turnscope("save-test", other, "last", "x")
    assert refused.returncode == 2 and "no agent.py" in refused.stderr


def test_save_test_warns_of_a_saved_bug_and_overwrites_only_when_asked(cafe):
    saved = turnscope("save-test", cafe, "last", "Capitals")
    assert saved.stdout.strip() == str(cafe / "evals/capitals.yaml")
    assert "expects turn 1 to be unverified" in saved.stderr
    assert turnscope("save-test", cafe, "good", "capitals").returncode == 2
    assert turnscope("save-test", cafe, "good", "capitals", "--replace").stderr == ""
    fix(cafe)
    assert turnscope("eval", cafe, "--real-tools").returncode == 0


def test_a_key_that_was_stored_before_it_was_known_is_not_passed_on(tmp_path):
    key, cafe = "q7Zp" + "3xW9mK2vB8nL5tR1", write_cafe(tmp_path)
    turnscope("run", cafe, f"{key}: how much is an espresso?", *DEMO)
    (cafe / ".env").write_text(f"SHOP_KEY={key}\n")
    shown = turnscope("show", cafe, "--json").stdout
    [turn] = json.loads(shown)["turns"]
    texts = [
        shown,
        turnscope("sessions", cafe).stdout,
        turnscope("show", cafe, "--row", turn["row"]).stdout,
        turnscope("show", cafe, "--row", turn["answer_row"], "--request").stdout,
    ]
    assert turnscope("save-test", cafe, "last", "kept").returncode == 0
    texts += [each.read_text("utf-8") for each in (cafe / "evals").glob("kept.*")]
    assert [each for each in texts if key in each or "[redacted]" not in each] == []
