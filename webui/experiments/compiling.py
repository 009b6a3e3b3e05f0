"""From a `TurnSetup`, and what its session has stored, to the `Experiment` that runs."""

from collections.abc import Collection
from functools import partial

from webui.log.content import Content
from webui.log.storage import SessionInfo
from webui.log.turns import Turns

from .controls import Controls
from .edits import apply_edits
from .experiment import Experiment
from .in_order import branch_order
from .recording import RecordedResult, Recording, RecordingReader
from .replay import Replay
from .setup import ForkPoint, TurnSetup


async def compile_setup(
    setup: TurnSetup,
    info: SessionInfo,
    reader: RecordingReader,
    *,
    message: Content | None,
    controls: Controls | None,
    tools: Collection[str],
) -> Experiment:
    """What a fork has changed holds whoever starts its turn."""
    stored = TurnSetup.of(info)
    setup = setup.after(stored)
    experiment = partial(Experiment, session_id=info.id, controls=controls, tools=tools)
    if isinstance(setup.replay, Recording):
        return experiment(setup, replay=Replay(setup.replay, offline=True))
    if isinstance(setup.replay, ForkPoint):
        return experiment(setup, replay=await _replay_up_to(setup.replay, setup, reader))
    if info.parent_id and _is_first_turn(await reader.turns(after=info.fork_seq or 0), message):
        spare = await _genuine_results(reader.of(info.parent_id), reader)
        again = stored.model_copy(update={"faults": [*setup.faults, *stored.faults]})
        return experiment(again, replay=Replay(Recording(), spare=spare), runs_approved=True)
    return experiment(setup)


async def _replay_up_to(point: ForkPoint, setup: TurnSetup, reader: RecordingReader) -> Replay:
    original = reader.of(point.session_id)
    turns = await original.turns()
    turn = turns.holding(point.seq)
    live_from = apply_edits(turn, point.seq, setup)
    recording = Recording(
        replies=[each for each in await original.replies(turn) if each.seq < live_from],
        results=[
            each
            for each in await original.results([turn])
            if setup.keep_faults or each.seq < live_from or not each.is_injected
        ],
        branch_order=branch_order(each for each in turn.events if each.seq < live_from),
    )
    # The last one for its arguments wins, and that should be the nearest before this turn.
    at = turns.index(turn)
    others = await original.results([*reversed(turns[at + 1 :]), *turns[:at]])
    return Replay(recording, spare=[each for each in others if each.is_genuine])


def _is_first_turn(own_turns: Turns, message: Content | None) -> bool:
    """Whether this resumes the turn that was run again, or retries it after it gave no answer."""
    asked = [turn.message.content if turn.message else None for turn in own_turns]
    finished = list(own_turns)
    if message is None or any(part.function_response for part in message.parts):
        finished = own_turns[:-1]
    else:
        asked.append(message)
    answered = any(turn.ended and turn.ended.outcome == "answered" for turn in finished)
    return not answered and all(each == asked[0] for each in asked)


async def _genuine_results(*readers: RecordingReader) -> list[RecordedResult]:
    results = []
    for reader in readers:
        if await reader.exists():  # A fork outlives its parent.
            results += await reader.results(await reader.turns())
    return [result for result in results if result.is_genuine]
