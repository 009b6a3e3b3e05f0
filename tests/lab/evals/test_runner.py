from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.every_agent import KINDS, LONG_RUNNING, model_calls, play, source
from tests.support.hosts import until
from tests.support.provider import Gate, Reply, call, error
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault
from webui.lab.evals.files import evals_folder, path_for, read_case, recording_path
from webui.lab.evals.junit import ReportedRun, junit_xml
from webui.lab.evals.results import Difference, EvalResult
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.runtime.errors import TurnscopeError
from webui.runtime.types import Content, Part


async def save(shop, session=None, seq=None):
    path = path_for(shop.app, "Prices")
    (await draft_test(session or shop.session, seq)).save(path)
    return path


async def report(shop, path, mode="recorded"):
    return (await run_test(shop.app, path, mode)).report()


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


async def edit_app(shop, old, new):
    edit(shop.app.folder.path / "agent.py", old, new)
    await shop.app.driver.reload()


@pytest.fixture
async def shop(open_shop):
    shop = await open_shop()
    await shop.ask("jam")
    return shop


async def test_the_file_reads_well(shop):
    await shop.ask("tea", controls=Controls([Fault(tool="lookup", kind="timeout")]))
    path = await save(shop)
    assert path == shop.app.folder.path / "evals" / "prices.yaml"
    assert path.read_text(encoding="utf-8").split("\n", 1)[1] == (
        """\
version: 1
turns:
  - user: Price of jam?
    expect:
      calls:
        - lookup:
            item: jam
      answer_contains:
        - '41'
      verdict: matched
  - user: Price of tea?
    faults:
      - tool: lookup
        kind: timeout
    expect:
      calls:
        - lookup:
            item: tea
      answer_contains:
        - I could not find the price.
      verdict: disclosed
"""
    )
    assert await report(shop, path) == await report(shop, path, "live") == ""
    assert shop.provider.key not in recording_path(path).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("'41'", "42", 'Turn 1: the answer does not hold "42".\n    It is 41 euros.'),
        ("matched", "[partial, none]", "expected the verdict partial / none, got matched"),
        ("item: jam", "item: tea", 'calls [lookup(item="tea")], got [lookup(item="jam")]'),
        ("      verdict", "      outcome: paused\n      verdict", "outcome paused, got answered"),
        ("Price of jam?", "Price of oil?", "-Price of jam?\n    +Price of oil?"),
        ("    expect", "    faults: {tool: lokup, kind: error}\n    expect", "no tool named"),
        ("Price of jam?", "' '", "The message is empty."),
        ("matched\n", "matched\n  - user: And tea?\n", "does not hold turn 2"),
    ],
)
async def test_each_expectation_can_fail(shop, old, new, said):
    path = await save(shop)
    edit(path, old, new)
    assert said in await report(shop, path)


async def test_a_changed_instruction_is_reported_once_with_its_diff(shop):
    path = await save(shop)
    await edit_app(shop, "Be a clerk.", "Be a clerk at 10:15.")
    [difference] = (await run_test(shop.app, path, "recorded")).differences
    assert "\n-Be a clerk.\n+Be a clerk at 10:15.\n" in difference.detail

    edit(path, "turns:", "ignore_in_requests: ' at \\d+:\\d+'\nturns:")
    assert await report(shop, path) == ""


async def test_recording_again_accepts_the_change(shop):
    path = await save(shop)
    await edit_app(shop, "Finds an item's price.", "Gives a price.")
    assert "Gives a price." in await report(shop, path)
    assert await report(shop, path, "record") == await report(shop, path) == ""


async def test_a_failing_run_keeps_the_old_recording(shop):
    path = await save(shop)
    before = recording_path(path).read_bytes()
    shop.provider.queue(error(400, "Not now."))
    assert "Not now." in await report(shop, path, "record")
    assert recording_path(path).read_bytes() == before


async def test_only_real_tools_notice_a_changed_tool(shop):
    path = await save(shop)
    await edit_app(shop, '"jam": 41', '"jam": 42')
    assert await report(shop, path) == ""
    assert "+jam costs 42 euros" in await report(shop, path, "real_tools")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (KINDS["loop"], "clerk called the model more often"),
        (
            "root = clerk()\nroot.after_tool_callback = lambda tool, args, tool_context, "
            "tool_response: None\nroot.before_agent_callback = lambda callback_context: "
            "types.Content.from_text('It is 41 euros.', role='model')",
            "clerk called the model less often",
        ),
    ],
    ids=["more", "less"],
)
async def test_a_changed_number_of_calls(shop, body, said):
    path = await save(shop)
    (shop.app.folder.path / "agent.py").write_text(source(body), encoding="utf-8")
    await shop.app.driver.reload()
    assert said in await report(shop, path)


async def test_parallel_branches_are_replayed_in_their_order(open_shop, monkeypatch):
    shop = await open_shop(KINDS["parallel"])
    gate = Gate()
    shop.provider.respond = lambda body: (
        Reply("Welcome at last.", gate=gate) if "Be a greeter" in str(body) else play(body)
    )
    turn = await shop.session.start("Price of jam?")
    await until(lambda: len(model_calls(turn.entries)) == 2)
    gate.open()
    answer = (await turn.wait()).answer

    session, _ = await shop.fork(answer.seq)
    authors = [each.author for each in model_calls(await shop.log(session))]
    assert authors == ["clerk", "clerk", "greeter", "reporter"]
    path = await save(shop)
    assert await report(shop, path) == await report(shop, path, "real_tools") == ""

    # A branch that is gone is not waited for.
    monkeypatch.setattr("webui.experiments.in_order._PATIENCE", 0.05)
    await edit_app(shop, "named('greeter'), clerk()", "named('greeter')")
    assert "clerk called the model less often" in await report(shop, path)


async def test_a_test_written_by_hand_runs_live(shop):
    path = evals_folder(shop.app) / "by-hand.yaml"
    path.parent.mkdir()
    path.write_text(
        "version: 1\nturns:\n- user: Price of tea?\n  expect:\n    any_order: true\n"
        "    calls: [lookup, lookup: {item: tea}]\n    answer_contains: IT  IS",
        encoding="utf-8",
    )
    assert "has no recording" in await report(shop, path)
    shop.provider.queue([call("lookup", item="tea"), call("lookup", item="jam")])
    assert await report(shop, path, "live") == ""


async def test_state_from_outside_the_turns_goes_into_the_test(open_shop):
    shop = await open_shop("root = clerk()\nroot.instruction = 'Be {mood} {user:lookups} {tone?}'")
    shop.session = await shop.app.create_session(state={"mood": "calm", "user:lookups": 5})
    await shop.ask("jam")
    await shop.session.edit_state({"tone": "dry"})
    await shop.ask("tea")
    path = await save(shop)
    assert [turn.state for turn in read_case(path).turns] == [
        {"mood": "calm", "user:lookups": 5},
        {"tone": "dry"},
    ]
    assert await report(shop, path) == ""


async def test_attachments_and_late_results_are_kept(open_shop):
    shop = await open_shop(LONG_RUNNING)
    image = Part.from_bytes(data=b"\x89PNG\xff\xfe", mime_type="image/png")
    message = Content(role="user", parts=[Part(text="Price of jam?"), image])
    await (await shop.session.start(message)).wait()
    await (await shop.session.start(await shop.reply(shop.session, "jam"))).wait()
    assert await report(shop, await save(shop)) == ""
    assert shop.runs == ["jam"]


async def test_an_edited_result_is_saved_as_a_fault(shop):
    event, observation = await shop.lookup()
    session, _ = await shop.fork(event.seq, results={observation.call_id: "7 euros"})
    path = await save(shop, session)
    [turn] = read_case(path).turns
    assert turn.faults == [Fault(tool="lookup", kind="text", text="7 euros", once=True)]
    assert await report(shop, path) == await report(shop, path, "live") == ""


async def test_a_failed_turn_is_a_test_too(shop):
    shop.provider.queue(error(400, "Not now."))
    await shop.ask("tea")
    path = await save(shop)
    assert read_case(path).turns[1].expect.outcome == "failed"
    assert await report(shop, path) == ""


async def test_rewound_and_later_turns_are_left_out(shop):
    await shop.ask("tea")
    await shop.session.rewind((await shop.turn()).started.invocation_id)
    answer = (await shop.ask("oil")).answer
    await shop.ask("tea")
    path = await save(shop, seq=answer.seq)
    assert [turn.user for turn in read_case(path).turns] == ["Price of jam?", "Price of oil?"]
    assert await report(shop, path) == ""


async def test_turns_that_cannot_be_repeated_are_refused(shop):
    held_back, _ = await shop.fork((await shop.turn()).message.seq, message="Price of oil?")
    with pytest.raises(TurnscopeError, match="Turn 1 made a call that was not allowed to run"):
        await draft_test(held_back)
    gate = Gate()
    shop.provider.queue(Reply("Wait for it.", gate=gate))
    turn = await shop.session.start("Price of tea?")
    await gate.wait()
    turn.stop()
    await turn.wait()
    with pytest.raises(TurnscopeError, match="Turn 2 was stopped"):
        await draft_test(shop.session)


async def test_names_stay_in_the_folder(shop):
    assert path_for(shop.app, "../../末班 渡轮?").name == "末班-渡轮.yaml"
    assert path_for(shop.app, "/etc/x").parent == evals_folder(shop.app)
    with pytest.raises(TurnscopeError, match="needs a name"):
        path_for(shop.app, "../")
    with pytest.raises(TurnscopeError, match="no turn to test"):
        await draft_test(await shop.app.create_session())


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters() | st.sampled_from('\x00\x1b\ud800\uffff<&"]>'), min_size=1))
def test_junit_holds_any_text(text):
    results = [
        EvalResult(text),
        EvalResult(text, [Difference(1, "answer", text, detail=text)]),
        EvalResult(text, error=text),
    ]
    [suite] = ElementTree.fromstring(junit_xml(text, [*map(ReportedRun.of, results)]))
    assert [suite.get(each) for each in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["error"]]


async def test_an_approval_that_is_no_longer_asked_for_fails_the_test(open_shop):
    shop = await open_shop(KINDS["approval"])
    await shop.ask("tea")
    path = path_for(shop.app, "asks")
    (await draft_test(shop.session)).save(path)
    unguarded = await open_shop(KINDS["llm"])
    assert (await run_test(unguarded.app, path, "live")).report() == (
        "Turn 1: the test holds a reply to lookup, which did not wait for one."
    )
