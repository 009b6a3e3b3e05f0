"""Builds the `Experiment` for a turn from its `TurnSetup` and what its session has stored."""

from collections.abc import Collection, Sequence
from functools import partial

from webui.log.content import Content
from webui.log.storage import SessionInfo
from webui.log.turns import Turn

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
    """A fork's changes apply to its turn whether that is started, resumed or run again."""
    stored = TurnSetup.of(info)
    setup = setup.after(stored)
    experiment = partial(Experiment, session_id=info.id, controls=controls, tools=tools)
    if isinstance(setup.replay, Recording):
        return experiment(setup, replay=Replay(setup.replay, offline=True))
    if isinstance(setup.replay, ForkPoint):
        return experiment(setup, replay=await _replay_up_to(setup.replay, setup, reader))
    own = await reader.turns(after=info.fork_seq or 0) if info.parent_id else []
    is_resumed = message is None or any(part.function_response for part in message.parts)
    earlier, question = (own[:-1], question_of(own[-1])) if own and is_resumed else (own, message)
    if not (own and is_forked_turn(earlier, question)):
        return experiment(setup)

    again = stored.model_copy(update={"faults": [*setup.faults, *stored.faults]})
    point = stored.replay
    if not (isinstance(point, ForkPoint) and await reader.came_from(point.session_id)):
        # A fork outlives its original, and its own log holds the edits as they were read.
        point = ForkPoint(session_id=info.id, seq=_first_live_reply(own[0]))
        again.results, again.message, again.keep_faults = {}, None, True
    done = await reader.results(turn for turn in own if not turn.rewound)
    replay = await _replay_up_to(point, again, reader, done)
    if is_resumed:
        replies, results = await reader.replies(own[-1]), await reader.results(own[-1:])
        replay.skip(Recording(replies=replies, results=results))
    return experiment(again, replay=replay, runs_approved=True)


def is_forked_turn(earlier: Sequence[Turn], question: Content | None) -> bool:
    """Whether a turn is the one that a fork was made for, or another try at it.

    `earlier` holds the fork's own turns before it.
    """
    live = [turn for turn in earlier if not turn.rewound]
    answered = any(turn.ended and turn.ended.outcome == "answered" for turn in live)
    return not answered and all(question_of(turn) == question for turn in (*earlier[:1], *live))


def question_of(turn: Turn) -> Content | None:
    return turn.message.content if turn.message else None


async def _replay_up_to(
    point: ForkPoint, setup: TurnSetup, reader: RecordingReader, done: Sequence[RecordedResult] = ()
) -> Replay:
    """`done` holds the results that the fork itself has had so far."""
    original = reader.of(point.session_id)
    turns = await original.turns()
    turn = turns.holding(point.seq)
    live_from = apply_edits(turn, point.seq, setup)
    at = turns.index(turn)
    if setup.allow_live:  # A watched program then runs again, and so goes through all its turns.
        turn = turns.joined_at(point.seq)
    recording = Recording(
        replies=[each for each in await original.replies(turn) if each.seq < live_from],
        results=[
            each
            for each in await original.results([turn])
            if setup.keep_faults or each.seq < live_from or not each.is_injected
        ],
        branch_order=branch_order(each for each in turn.events if each.seq < live_from),
    )
    # The last result for given arguments wins, so the nearest before this turn comes last.
    others = []
    for ancestor in await original.ancestors():
        others += await ancestor.results(await ancestor.turns())
    others += await original.results([*reversed(turns[at + 1 :]), *turns[:at]])
    spare = [each for each in (*others, *done) if each.is_genuine]
    return Replay(recording, spare=spare, live_from=live_from)


def _first_live_reply(turn: Turn) -> int:
    calls = ((event.seq, event.turnscope.model_call) for event in turn.events)
    live = (seq for seq, call in calls if call and call.origin != "replayed")
    return next(live, turn.entries[-1].seq)
