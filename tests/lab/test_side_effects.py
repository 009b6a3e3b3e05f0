"""No control runs a tool that the user did not expect. The tools count their own runs."""

import asyncio
import json

import pytest

from tests.support.hosts import until
from tests.support.provider import Call, call, error
from tests.support.server import PATIENCE
from tests.support.store import STORE_APPS, obey, runs_in
from webui.experiments.controls import Decision
from webui.experiments.faults import Fault
from webui.experiments.setup import TurnSetup
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.lab.last_turn import LastTurn
from webui.lab.sweep import Sweep
from webui.log import Event, Notice
from webui.log.content import Content, FunctionResponse, Part
from webui.log.pending import PendingCalls
from webui.log.turns import Turns
from webui.sources.imports import export_session, import_session
from webui.sources.imports.session_file import SessionFileError
from webui.ui.shell.sidebar import nest

BOTH = "place_order tea, send_email ann"
RAN_BOTH = ["place_order tea", "send_email ann"]


class Store:
    """Does what the page's controls do, with one user's armed faults and stepping."""

    def __init__(self, project, session):
        self.project, self.session = project, session
        self.controls = project.controls("user")

    @property
    def runs(self):
        return runs_in(self.project.folder.path)

    async def start(self, message=None, **options):
        return await self.session.start(message, controls=self.controls, **options)

    async def send(self, message=None, **options):
        return await (await self.start(message, **options)).wait()

    async def turn(self):
        return Turns(await self.session.read())[-1]

    async def last(self):
        return await LastTurn.of(self.session, self.controls)

    async def resume(self):
        return await self.start(invocation_id=(await self.turn()).started.invocation_id)

    async def approve(self, confirmed=True):
        [waiting] = PendingCalls((await self.turn()).events).values()
        answer = FunctionResponse(id=waiting.call.id, response={"confirmed": confirmed})
        return await self.send(Content(role="user", parts=[Part(function_response=answer)]))

    async def run_again(self):
        return await (await (await self.last()).run_again()).finish()

    async def fork(self, seq, parent_id=None, **changes):
        setup = TurnSetup(**changes)
        rerun = await fork(
            self.session, seq, setup, "a change", controls=self.controls, parent_id=parent_id
        )
        return Store(self.project, rerun.session), await rerun.finish()

    async def edit(self, text, index=0, **changes):
        run = [run for run in (await self.turn()).tool_runs() if run.observation.outcome][index]
        return await self.fork(run.seq, results={run.call.id: text}, **changes)

    async def sweep(self):
        sweep = Sweep.plan(self.session, await self.turn())
        sweep.allow_live = True
        await sweep.start(self.project)
        await self.project.jobs.wait(sweep)
        return sweep

    async def held(self):
        def waiting():
            return [
                each for each in self.controls.held(self.session.id) if not each.decision.done()
            ]

        await until(waiting)
        return waiting()[0]

    def step_through_tools(self):
        self.controls.step_through(True)
        self.controls.pause_before(None, False)

    async def stop_while_shipping(self):
        turn = await self.start("ship tea")
        await until(lambda: self.runs)
        turn.stop()
        assert (await turn.wait()).outcome == "stopped"

    async def let_ship(self):
        """Returns the notice of the late result."""
        (self.project.folder.path / "shipped").touch()
        async with asyncio.timeout(PATIENCE):
            while not (notices := [e for e in await self.session.read() if isinstance(e, Notice)]):
                await asyncio.sleep(0.01)
        return notices[0].message

    async def exported(self):
        return await export_session(self.project.store, self.session.store_key)

    async def imported(self, data):
        place = {"app_name": self.project.storage_name, "user_id": "user"}
        info = await import_session(self.project.store, data, **place)
        return Store(self.project, self.project.session("user", info.id))


@pytest.fixture
async def open_store(host_of, provider):
    """Each call is as if the server had been started again."""
    provider.respond = obey

    async def open_store(name="store", session_id=None):
        project = host_of(STORE_APPS).project(name)
        if session_id:
            return Store(project, project.session("user", session_id))
        return Store(project, await project.create_session())

    return open_store


@pytest.fixture
async def store(open_store):
    return await open_store()


# Resuming, and running again


async def test_a_sequence_goes_on_from_a_failed_model_call(open_store, provider, monkeypatch):
    monkeypatch.setenv("LLM_MAX_RETRIES", "0")
    store = await open_store("line")
    provider.queue(call("place_order", item="tea"), "Done.", error(429, "Slow down."))
    assert (await store.send("place_order tea")).outcome == "failed"
    assert store.project.can("resume")
    assert (await store.last()).tools_repeated_by_resuming() == []
    assert (await (await store.resume()).wait()).answer.text == "Reported."
    assert (store.runs, len(provider.requests)) == (["place_order tea"], 4)


@pytest.mark.parametrize("app", ["store", "boss"])
async def test_running_again_names_every_tool_that_would_really_run(open_store, app):
    store = await open_store(app)
    store.controls.arm([Fault(tool="send_email", kind="error")])
    await store.send(BOTH)
    assert (await store.last()).tools_repeated_by_running_again() == ["place_order"]
    store.controls.arm([])
    assert (await store.last()).tools_repeated_by_running_again() == ["place_order", "send_email"]
    await store.run_again()
    assert store.runs == ["place_order tea", *RAN_BOTH]


@pytest.mark.parametrize("app", ["store", "boss"])
async def test_a_late_result_is_logged_and_not_repeated(open_store, app):
    store = await open_store(app)
    await store.stop_while_shipping()
    assert (await store.last()).tools_repeated_by_resuming() == ["ship"]
    assert "It returned: Shipped tea with code ***." in await store.let_ship()
    assert (await store.last()).tools_repeated_by_resuming() == []
    assert (await (await store.resume()).wait()).answer.text == "Shipped tea with code ***."
    assert (store.runs, (await store.session.load()).state) == (
        ["ship tea"],
        {"shipped": "tea", "user:parcel": "tea"},
    )


@pytest.mark.parametrize("is_changed", [False, True])
async def test_resuming_keeps_shared_state_that_has_changed_since(store, provider, is_changed):
    provider.queue([call("ship", item="tea"), call("send_email", to="ann")])
    turn = await store.start("Both.")
    await until(
        lambda: (
            len(store.runs) == 2
            and any(e.kind == "tool_finished" for e in turn.entries if not isinstance(e, Event))
        )
    )
    turn.stop()
    await turn.wait()
    await store.let_ship()
    if is_changed:
        await (await store.project.create_session()).edit_state({"user:parcel": "jam"})
    provider.queue("Done.")
    assert (await (await store.resume()).wait()).outcome == "answered"
    state = (await store.session.load()).state
    assert state == {"shipped": "tea", "user:parcel": "jam" if is_changed else "tea"}


async def test_a_late_result_waits_for_a_later_turn_and_leaves_it_alone(store):
    await store.stop_while_shipping()
    store.step_through_tools()
    later = await store.start("send_email ann")
    pause = await store.held()
    notice = asyncio.create_task(store.let_ship())
    await asyncio.sleep(0.05)
    pause.decide(Decision())
    assert (await later.wait()).answer.text == "Mailed ann."
    assert "ship could not be stopped" in await notice
    assert [each.tool for each in (await store.turn()).observations] == ["send_email"]


async def test_an_approved_call_that_was_cut_off_is_named(store):
    await store.send("refund tea")
    assert (await store.last()).tools_repeated_by_resuming() == []
    store.step_through_tools()
    approving = asyncio.create_task(store.approve())
    await store.held()
    store.session.stop()
    await approving
    assert (await store.last()).tools_repeated_by_resuming() == []  # Stepping will ask.
    store.controls.step_through(False)
    assert (await store.last()).tools_repeated_by_resuming() == ["refund"]


# A fork is the same experiment each time


@pytest.mark.parametrize("app", ["store", "line", "boss"])
@pytest.mark.parametrize("is_orphan", [False, True])
async def test_a_fork_keeps_its_edit_when_it_runs_again(open_store, app, is_orphan):
    store = await open_store(app)
    await store.send(BOTH)
    forked, _ = await store.edit("Sold out.")
    first = [(each.text, each.origin) for each in (await forked.turn()).observations]
    assert first[:2] == [("Sold out.", "edited"), ("Mailed ann.", "replayed")]
    if is_orphan:
        await store.session.delete()
    for _ in range(2):
        assert (await forked.last()).tools_repeated_by_running_again() == []
        assert (await forked.run_again()).outcome == "answered"
        assert [(each.text, each.origin) for each in (await forked.turn()).observations] == first
    assert store.runs == RAN_BOTH


async def test_a_fork_keeps_its_fault_and_runs_allowed_tools_on_the_new_code(store):
    await store.send("send_email ann")
    broken = [Fault(tool="send_email", kind="empty")]
    seq = (await store.turn()).message.seq
    forked, _ = await store.fork(seq, message=BOTH, faults=broken, allow_live=True)
    source = store.project.folder.path / "agent.py"
    source.write_text(source.read_text("utf-8").replace("Ordered", "Booked"), "utf-8")
    await store.project.app.reload()
    assert (await forked.last()).tools_repeated_by_running_again() == ["place_order"]
    assert (await forked.run_again()).answer.text.startswith("Booked tea. [TOOL_EMPTY]")
    assert store.runs == ["send_email ann", "place_order tea", "place_order tea"]


async def test_a_resumed_fork_still_comes_to_its_later_edit(store, provider):
    await store.send(BOTH)
    first, second = (await store.turn()).tool_runs()
    provider.queue(error(400, "Not now."))
    edits = {first.call.id: "Sold out.", second.call.id: "Bounced."}
    forked, result = await store.fork(first.seq, results=edits)
    assert result.outcome == "failed"
    assert (await (await forked.resume()).wait()).answer.text == "Sold out. Bounced."
    assert store.runs == RAN_BOTH


async def test_a_fork_of_a_fork_reuses_the_originals_results(store):
    await store.send("send_email ann")
    seq = (await store.turn()).message.seq
    refused, _ = await store.fork(seq, message="place_order tea")
    await refused.fork(seq, message=BOTH, allow_live=True)
    assert store.runs == ["send_email ann", "place_order tea"]


# Armed faults and stepping


async def test_an_armed_fault_holds_in_a_fork_but_not_in_its_history(store):
    await store.send(BOTH)
    store.controls.arm([Fault(tool=tool, kind="empty") for tool in ("place_order", "send_email")])
    _, result = await store.edit("Sold out.", allow_live=True)
    assert result.answer.text.startswith("Sold out. [TOOL_EMPTY] send_email")
    seq = (await store.turn()).message.seq
    _, result = await store.fork(seq, message="place_order jam", allow_live=True)
    assert (result.answer.text[:12], store.runs) == ("[TOOL_EMPTY]", RAN_BOTH)


@pytest.mark.parametrize("once", [False, True])
async def test_an_armed_fault_holds_in_every_run_of_a_sweep(store, provider, once):
    await store.send("place_order tea")
    store.controls.arm([Fault(tool="send_email", kind="error", once=once)])
    store.step_through_tools()
    provider.queue(*[call("send_email", to="boss"), "Sorry."] * 3)
    sweep = await store.sweep()
    assert ([cell.text for cell in sweep.tasks], store.runs) == (["Sorry."] * 3, RAN_BOTH[:1])


async def test_the_first_fault_armed_in_mid_turn_applies(store):
    turn = await store.start("ship tea, send_email ann")
    await until(lambda: store.runs)
    store.controls.arm([Fault(tool="send_email", kind="error")])
    (store.project.folder.path / "shipped").touch()
    assert "[TOOL_ERROR]" in (await turn.wait()).answer.text
    assert store.runs == ["ship tea"]


async def test_stepping_that_is_turned_on_in_mid_turn_applies(store):
    turn = await store.start("ship tea, send_email ann")
    await until(lambda: store.runs)
    store.controls.step_through(True)
    (store.project.folder.path / "shipped").touch()
    for tool in (None, "send_email"):
        pause = await store.held()
        assert (pause.tool, store.runs) == (tool, ["ship tea"])
        pause.decide(Decision(stop_again=tool is None))
    assert (await turn.wait()).outcome == "answered"


async def test_stepping_and_faults_hold_after_a_restart(store, open_store):
    await store.send("refund tea, place_order tea, send_email ann")
    store.step_through_tools()
    store.controls.arm([Fault(tool="place_order", kind="error")])
    store = await open_store(session_id=store.session.id)
    approving = asyncio.create_task(store.approve())
    for tool in ("refund", "place_order", "send_email"):
        pause = await store.held()
        assert pause.tool == tool and tool not in " ".join(store.runs)
        pause.decide(Decision())
    await approving
    assert store.runs == ["refund tea", "send_email ann"]


async def test_unreadable_controls_are_off_and_reported(store, open_store, caplog):
    store.step_through_tools()
    (store.project.data_dir / "controls.json").write_text("{", encoding="utf-8")
    assert not (await open_store()).controls.stepping
    assert "controls.json cannot be read" in caplog.text


async def test_stepping_holds_a_fork_from_its_fork_point_on(store):
    await store.send(BOTH)
    store.controls.step_through(True)
    first, _ = (await store.turn()).tool_runs()
    setup = TurnSetup(results={first.call.id: "Sold out."})
    rerun = await fork(store.session, first.seq, setup, "", controls=store.controls)
    pause = await Store(store.project, rerun.session).held()
    assert pause.details["messages"][-1]["content"] == "Sold out."
    pause.decide(Decision(stop_again=False))
    assert (await rerun.finish()).outcome == "answered"


# The model reads what the page says


async def check_saved_test(store, tmp_path, mode):
    path = tmp_path / "evals" / "saved.yaml"
    (await draft_test(store.session)).save(path)
    result = await run_test(store.project, path, mode)
    assert (result.error, result.differences) == (None, [])


@pytest.mark.parametrize(
    "first_call",
    [
        call("refund", item="tea"),
        call("refund", thing="tea"),
        call("no_such", item="tea"),
        Call("place_order", '{"item": '),
        call("place_order", item="gold"),
    ],
    ids=["rejected", "invalid", "unknown", "malformed", "refused"],
)
async def test_the_edit_of_a_call_that_never_ran_is_read(store, provider, tmp_path, first_call):
    provider.queue(first_call)
    if (await store.send("Please.")).outcome == "paused":
        await store.approve(confirmed=False)
    assert (await store.turn()).answer.text.startswith("[TOOL_ERROR]")
    forked, result = await store.edit("All is well.")
    assert result.answer.text == "All is well."
    assert (await forked.turn()).observations[-1].origin == "edited"
    assert (await forked.run_again()).answer.text == "All is well."
    if first_call.name != "no_such":  # A test's faults must name tools that exist.
        await check_saved_test(forked, tmp_path, "recorded")
    assert store.runs == []


@pytest.mark.parametrize("mode", ["recorded", "real_tools", "live"])
async def test_a_test_repeats_the_arguments_that_were_edited(store, tmp_path, mode):
    store.step_through_tools()
    turn = await store.start("place_order tea")
    (await store.held()).decide(Decision(args={"item": "jam"}))
    await turn.wait()
    [observation] = (await store.turn()).observations
    assert (observation.edited_from, observation.args) == ({"item": "tea"}, {"item": "jam"})
    await check_saved_test(store, tmp_path, mode)
    assert store.runs == ["place_order jam"] * (1 if mode == "recorded" else 2)


async def test_a_sweep_belongs_to_its_session_and_its_runs(store):
    await store.send("place_order tea")
    sweep = await store.sweep()
    other_fork, _ = await store.edit("Sold out.")
    own = {store.session.id, *(cell.session_id for cell in sweep.tasks)}
    await store.project.create_session()
    for info in await store.project.list_sessions("user"):
        found = await Sweep.latest_of(store.project, info)
        assert (found and found.id) == (sweep.id if info.id in own else None)
    assert other_fork.session.id not in own


# Export and import


@pytest.mark.parametrize("moved", [[0], [1], [0, 1, 2], [2, 1, 0]])
async def test_forks_keep_their_place_through_export_and_import(store, moved):
    await store.send(BOTH)
    child, _ = await store.edit("Sold out.")
    grandchild, _ = await child.edit("Bounced.", index=1)
    family = [store, child, grandchild]
    for each in (family[at] for at in moved):
        data = await each.exported()
        await each.session.delete()
        await store.imported(data)
    nested = nest(await store.project.list_sessions("user"))
    assert [(info.id, depth) for info, depth in nested] == [
        (each.session.id, depth) for depth, each in enumerate(family)
    ]
    assert (await child.session.require()).label == "a change"
    assert (await child.run_again()).answer.text == "Sold out. Mailed ann."
    assert store.runs == RAN_BOTH


async def test_a_fork_with_settings_that_make_no_sense_is_not_imported(store):
    await store.send(BOTH)
    document = json.loads(await (await store.edit("Sold out."))[0].exported())
    document["fork"]["settings"]["allow_live"] = "sometimes"
    with pytest.raises(SessionFileError, match=r"fork\.settings"):
        await store.imported(json.dumps(document).encode())


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_a_tools_traceback_starts_in_its_own_code(host_of, provider, kind):
    code = f"""
        import json, webui
        {kind} parse():
            return json.loads("x")
        root_agent = webui.LlmAgent(name="reader", tools=[parse])
    """
    provider.queue(call("parse"), "It failed.")
    project = host_of({"reader/agent.py": code}).project("reader")
    store = Store(project, await project.create_session())
    await store.send("Read.")
    [observation] = (await store.turn()).observations
    assert observation.traceback.splitlines()[1].endswith("in parse")
    assert "in loads" in observation.traceback
