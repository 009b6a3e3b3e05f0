"""Logs each run of a workflow's function, and puts a recording in its place in a replay.

ADK has no plugin hook for a node, so `run` is wrapped in the two classes of node that call the
app's functions. A node that runs under any Runner but ours goes straight through.
"""

import functools
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from google.adk.agents.context import Context
from google.adk.events import Event as AdkEvent
from google.adk.plugins import BasePlugin
from google.adk.workflow import BaseNode, FunctionNode
from google.adk.workflow._errors import NodeInterruptedError
from google.adk.workflow._tool_node import _ToolNode
from google.genai import types

from webui.base.plain import plain
from webui.experiments.calls import HeldBack
from webui.experiments.experiment import Experiment
from webui.experiments.nodes import held_back_error, held_back_event, repeated
from webui.log import Event
from webui.log.nodes import digest_of_inputs
from webui.log.notes import NodeFinished, NodeStarted

from .recorder import Recorder
from .translation import adk_event, our_event, to_adk
from .watcher import Watcher

Events = AsyncGenerator[AdkEvent, None]

_PLUGIN_NAME = "turnscope_nodes"


class NodePlugin(BasePlugin):
    """ADK calls none of its hooks. It is a plugin so that a node can find it in its context."""

    def __init__(self, experiment: Experiment, recorder: Recorder, watcher: Watcher) -> None:
        super().__init__(name=_PLUGIN_NAME)
        self._experiment, self._recorder, self._watcher = experiment, recorder, watcher
        _wrap_node_classes()

    async def run(
        self, node: BaseNode, ctx: Context, node_input: Any, run: Callable[[], Events]
    ) -> Events:
        recorder = self._recorder
        speaker = self._watcher.speaker(ctx)._replace(author=ctx.event_author or node.name)
        started = NodeStarted(path=ctx.node_path, inputs=_inputs(node, ctx, node_input))
        # On resuming, ADK would run a finished node again if it had given no event.
        recorded = recorder.events_of_finished_node(started, speaker)
        # A tool that is a node comes to the hook for tools.
        if recorded is None and isinstance(node, FunctionNode):
            answer = self._experiment.on_node_run(started)
            if isinstance(answer, HeldBack):
                await recorder.add_hidden(held_back_event(started), speaker)
                raise held_back_error(started)
            if answer:
                recorded = answer.node_events
                for name, part in answer.artifacts.items():
                    await ctx.save_artifact(name, to_adk(types.Part, part))
        started.origin = None if recorded is None else "replayed"
        await recorder.note(started, speaker)
        finished = NodeFinished(path=started.path, inputs=started.inputs)
        try:
            async with aclosing(run() if recorded is None else _replay(recorded)) as events:
                async for event in events:
                    if not event.partial:
                        finished.events.append(_snapshot(event, ctx))
                    yield event
        except NodeInterruptedError:  # A node that it runs is waiting for the user.
            await recorder.note(finished, speaker)
            raise
        finished.events += _still_in_context(ctx)
        await recorder.note(finished, speaker)


async def _replay(recorded: list[Event]) -> Events:
    for event in recorded:
        yield adk_event(repeated(event))


def _inputs(node: BaseNode, ctx: Context, node_input: Any) -> str:
    """A function that takes the context may read from it whatever the last node has changed."""
    if not isinstance(node, FunctionNode) or node.parameter_binding == "node_input":
        return digest_of_inputs(node_input, {}, ctx.resume_inputs)
    names = node._sig.parameters.keys()
    sees_input = names & {"node_input", node._context_param_name}
    state = {name: ctx.state[name] for name in names if name in ctx.state}
    return digest_of_inputs(node_input if sees_input else None, state, ctx.resume_inputs)


def _snapshot(event: AdkEvent, ctx: Context) -> Event:
    """ADK's JSON leaves out a model's None fields, which the next node's input has."""
    snapshot = our_event(event)
    snapshot.output = plain(event.output)
    snapshot.actions.artifact_delta |= ctx.actions.artifact_delta
    return snapshot


def _still_in_context(ctx: Context) -> list[Event]:
    """What the node has set in its context, and that ADK makes an event of only afterwards."""
    output = None if ctx._output_emitted else ctx.output
    route = None if ctx._route_emitted else ctx.route
    if (
        output is None
        and route is None
        and not (ctx.actions.state_delta or ctx.actions.artifact_delta)
    ):
        return []
    event = AdkEvent(output=output)
    event.actions.route, event.actions.state_delta = route, dict(ctx.actions.state_delta)
    return [_snapshot(event, ctx)]


@functools.cache
def _wrap_node_classes() -> None:
    for node_class in (FunctionNode, _ToolNode):
        node_class.run = _wrapped(node_class.run)  # type: ignore[method-assign, misc]


def _wrapped(run: Callable[..., Events]) -> Callable[..., Events]:
    @functools.wraps(run)
    def wrapped(node: BaseNode, *, ctx: Context, node_input: Any) -> Events:
        own_run = functools.partial(run, node, ctx=ctx, node_input=node_input)
        plugin = ctx._invocation_context.plugin_manager.get_plugin(_PLUGIN_NAME)
        if isinstance(plugin, NodePlugin):
            return plugin.run(node, ctx, node_input, own_run)
        return own_run()

    return wrapped
