"""Runs a graph: each node as soon as it is due, with a checkpoint after each."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import nullcontext
from typing import Any

from pydantic import Field, PrivateAttr

from webui.base.errors import WorkflowError
from webui.base.plain import plain
from webui.log import Event, EventActions, Notice

from ..context import InvocationContext
from ..nodes import BaseNode
from .graph import START, Graph, as_routes
from .node_run import Composite, Result, checked_output, run_as_root, run_node
from .schedule import NodeVisit, Schedule


class Workflow(Composite):
    edges: list[Any] = Field(repr=False)
    """`Edge`s and chains. In a chain, a tuple fans out or in, and a dict routes."""
    max_concurrency: int | None = Field(default=None, gt=0)
    _graph: Graph = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._graph = Graph(self.edges)

    @property
    def graph(self) -> Graph:
        return self._graph

    def children(self) -> list[BaseNode]:
        return [node for node in self.graph.nodes if node is not START]

    def run_async(self, parent_context: InvocationContext) -> AsyncGenerator[Event, None]:
        return run_as_root(self, parent_context)

    async def run_nodes(self, ctx: InvocationContext, node_input: Any) -> Result:
        return await _Scheduler(self, ctx.replace(agent=self), node_input).run()


class _Scheduler:
    def __init__(self, workflow: Workflow, ctx: InvocationContext, node_input: Any) -> None:
        self._workflow = workflow
        self._ctx = ctx
        self._schedule = Schedule(workflow.graph, node_input)
        self._tasks = asyncio.TaskGroup()
        limit = workflow.max_concurrency
        self._slots = asyncio.Semaphore(limit) if limit else nullcontext()

    async def run(self) -> Result:
        resume_from = self._catch_up()
        if resume_from is None:
            await self._checkpoint()
        try:
            async with self._tasks:
                for run in self._schedule.due.values():
                    self._tasks.create_task(self._perform(run, resume_from))
        except ExceptionGroup as errors:
            failure = errors.exceptions[0]
        else:
            if self._schedule.due:
                return Result(paused=True)
            return Result(checked_output(self._workflow, self._schedule.output()))
        raise failure

    def _catch_up(self) -> int | None:
        """Replays the checkpoints from before the pause. Returns where that work began."""
        ctx = self._ctx
        began, finishes = None, []
        for event in [] if ctx.resume_from is None else ctx.events_after(ctx.resume_from):
            if event.node_info.path == ctx.node_path and (saved := event.actions.agent_state):
                if "finished" in saved:
                    finishes.append(saved)
                else:
                    began, finishes = event.seq, []
        for saved in finishes:
            if saved["finished"] not in self._schedule.due:
                raise WorkflowError(
                    f"The graph of {self._workflow.name} has changed since this turn began.",
                    remedy="Send the message again, as a new turn.",
                )
            self._schedule.finish(saved["finished"], saved.get("output"), saved["routes"])
        return began

    async def _perform(self, run: NodeVisit, resume_from: int | None) -> None:
        if self._ctx.end_invocation:
            return
        if run.missing:
            absent = ", ".join(run.missing)
            message = f"{run.node.name} went on without {absent}, to which no route led."
            await self._ctx.note(Notice(code="join_incomplete", message=message))
        async with self._slots:
            ctx = self._ctx.replace(resume_from=resume_from)
            result = await run_node(run.node, run.id, ctx, run.input)
        if result.paused:
            return
        routes = as_routes(result.route)
        # Nothing is awaited between these two, so the log has the finishes in their true order.
        next_runs = self._schedule.finish(run.id, result.output, routes)
        await self._checkpoint(finished=run.id, output=result.output, routes=routes)
        for each in next_runs:
            self._tasks.create_task(self._perform(each, None))

    async def _checkpoint(self, **saved: Any) -> None:
        state = plain(saved | {"due": list(self._schedule.due)})
        event = self._ctx.new_event(actions=EventActions(agent_state=state))
        event.turnscope.hidden = True
        await self._ctx.record(event)
