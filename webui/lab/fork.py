"""Copies a session up to a turn, replays the turn up to an event, and goes live from there."""

from webui.base.errors import SessionBusyError
from webui.experiments.controls import Controls
from webui.experiments.edits import apply_edits
from webui.experiments.injected import injected_faults
from webui.experiments.recording import user_replies
from webui.experiments.setup import ForkPoint, TurnSetup
from webui.hosting.session import HostedSession
from webui.log.turns import Turns

from .rerun import Rerun


async def fork(
    original: HostedSession,
    seq: int,
    changes: TurnSetup,
    label: str,
    *,
    controls: Controls | None = None,
    parent_id: str | None = None,
) -> Rerun:
    """Starts the fork, in which the event `seq` is the first to happen anew. Await its `finish`.

    `parent_id` is the session that it counts as a fork of, if not `original`.
    """
    project = original.project
    await project.require("replay")
    setup = changes.after(TurnSetup.of(await original.require()))
    turns = Turns(await project.store.read(original.store_key, with_keys=True))
    turn = turns.holding(seq)
    # A watched program that runs again does so from its start.
    first = turns.joined_at(seq) if setup.allow_live else turn
    if turn.ended is None:
        raise SessionBusyError("This turn is still running.", remedy="Wait for it, or stop it.")
    if setup.model and project.app:
        project.app.model_settings(setup.model).endpoint_for()  # Refuse what has nowhere to go.
    setup.first_session = setup.first_session or original.id
    setup.replay = ForkPoint(session_id=original.id, seq=seq)
    if setup.keep_faults:
        setup.kept_faults = [each for each in injected_faults(turn) if each.tool and not each.once]

    live_from = apply_edits(turn, seq, setup)
    # A reply at the very event is the one that the user wants to give again.
    replies = [each for each in user_replies(turn) if each.seq != live_from]
    info = await project.store.fork(
        original.store_key,
        through_seq=first.started.seq - 1,
        label=label,
        fork_settings=setup.model_dump_json(),
        parent_id=parent_id,
    )
    rerun = Rerun(project.session(original.user_id, info.id), replies, controls)
    opener = first.message
    try:
        await rerun.start(
            opener.content if opener else None,
            setup,
            invocation_id=turn.started.invocation_id if turn.started.resumed else None,
            state_delta=opener.actions.state_delta if opener else None,
        )
    except Exception:
        await rerun.session.delete()
        raise
    project.sessions_changed()
    return rerun
