"""Decides when to summarise, and stores the summary or the failure."""

import logging

from webui.base.concurrency import exit_as_error
from webui.log import CompactionFailed, Event, Failure, ModelCall, TurnStarted

from ..agents import LlmAgent
from ..agents.prompt.history import build_contents
from ..agents.prompt.summaries import SummaryInForce
from ..agents.prompt.transcript import is_conversation
from ..context import Context, InvocationContext
from ..models import BaseLlm
from ..models.call_context import CallContext
from ..nodes import BaseNode
from . import ranges
from .configs import EventsCompactionConfig
from .history_view import HistoryView, Trigger
from .llm_event_summarizer import LlmEventSummarizer, prepare_call

logger = logging.getLogger(__name__)


class Compactor:
    """Each parallel branch is compacted as its own agent sees it, so no summary mixes them."""

    def __init__(self, config: EventsCompactionConfig, root: BaseNode) -> None:
        self._config = config
        if config.summarizer is not None:
            self._summarizer = config.summarizer
        elif isinstance(root, LlmAgent):
            self._summarizer = LlmEventSummarizer(root.canonical_model)
        else:
            raise ValueError(
                f"The root {root.name} has no model to summarise with. Give EventsCompactionConfig "
                "a summarizer, such as LlmEventSummarizer(llm=OpenAILlm())."
            )

    async def before_model_call(self, ctx: InvocationContext) -> None:
        if ctx.isolation is None and not _failed_in_this_turn(ctx):
            await self._by_tokens(ctx)

    async def after_turn(self, ctx: InvocationContext) -> None:
        replies = (event for event in ctx.turn.events if event.turnscope.model_call)
        # A workflow's nodes see no history, so their branches need no summaries of their own.
        branches = [e.branch for e in replies if not (e.turnscope.hidden or e.node_info.path)]
        for branch in dict.fromkeys(branches or [None]):
            view = ctx.replace(branch=branch)
            if not await self._by_tokens(view):
                await self._by_window(view)

    async def make_room(self, ctx: InvocationContext) -> bool:
        """After a provider has said that the context is full. Whether a summary was made."""
        if ctx.isolation is not None:
            return False
        view = HistoryView(ctx)
        this_turn = sum(event.invocation_id == ctx.invocation_id for event in view.unsummarised)
        # Spare the running turn if there is anything older to give up.
        is_all_there_is = this_turn == len(view.unsummarised) and len(view.summaries) < 2
        covered = view.without_last(0 if is_all_there_is else this_turn)
        if is_all_there_is and len(covered) < 2:
            return False
        return await self._summarise(view, "context_full", covered, rolled_in=view.summaries)

    async def _by_tokens(self, ctx: InvocationContext) -> bool:
        threshold, keep = self._config.token_threshold, self._config.event_retention_size
        if threshold is None or keep is None:
            return False
        view = HistoryView(ctx)
        tokens = ranges.prompt_tokens(view.events)
        if tokens is None:
            tokens = ranges.estimate_tokens(build_contents(view.events, ctx))
        if tokens < threshold or ranges.keeps_late_response(view.unsummarised, keep):
            return False
        covered, rolled_in = view.without_last(keep), view.summaries[-1:]
        return view.is_worth_it(covered, rolled_in) and await self._summarise(
            view, "tokens", covered, rolled_in=rolled_in
        )

    async def _by_window(self, ctx: InvocationContext) -> None:
        interval, overlap = self._config.compaction_interval, self._config.overlap_size
        if interval is None or overlap is None:
            return
        view = HistoryView(ctx)
        due = ranges.window(view.raw, view.summarised_to, interval, overlap)
        covered = ranges.self_contained(due, 0, ctx.invocation_id)
        if view.is_worth_it(covered, []):
            await self._summarise(view, "window", covered, rolled_in=[])

    async def _summarise(
        self,
        view: HistoryView,
        trigger: Trigger,
        covered: list[Event],
        *,
        rolled_in: list[SummaryInForce],
    ) -> bool:
        ctx = view.ctx
        given = [_as_event(each) for each in rolled_in] + list(filter(is_conversation, covered))
        calls: list[ModelCall] = []

        def prepare(llm: BaseLlm, call: CallContext) -> BaseLlm:
            call.report = ctx.note
            calls.append(call.record)
            context = Context(ctx)
            context.agent_name = ""
            return ctx.turn.plugins.wrap_model(context, llm)

        summary = None
        token = prepare_call.set(prepare)
        try:
            with exit_as_error():
                copies = [event.model_copy(deep=True) for event in given]
                summary = await self._summarizer.maybe_summarize_events(events=copies)
            if summary is None:
                return False
            view.place(summary, trigger, covered, rolled_in)
        except Exception as error:
            failure = Failure.from_exception(error)
            logger.warning("A summary failed, and will be tried again: %s", failure.message)
            if summary and calls:  # The reply came, and was unfit.
                calls[-1].add_failed_usage(summary.usage_metadata)
            await ctx.note(
                CompactionFailed(failure=failure, model_call=calls[-1] if calls else None)
            )
            return False
        finally:
            prepare_call.reset(token)
        await ctx.record(summary)
        return True


def _as_event(summary: SummaryInForce) -> Event:
    assert summary.event.actions.compaction is not None
    start = summary.event.actions.compaction.start_timestamp
    return Event(author="model", content=summary.content, timestamp=start)


def _failed_in_this_turn(ctx: InvocationContext) -> bool:
    """A summariser that is down would otherwise hold up every model call of the turn."""
    for entry in reversed(ctx.session.log):
        if isinstance(entry, CompactionFailed | TurnStarted):
            return isinstance(entry, CompactionFailed)
    return False
