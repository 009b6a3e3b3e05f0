"""The history as one branch sees it, for the compactor."""

from typing import Literal

from webui.base.errors import NoAnswerError
from webui.base.plain import plain_text
from webui.log import Event, SummaryDetails
from webui.log.event import new_id

from ..agents.prompt.history import events_in_view
from ..agents.prompt.summaries import SummaryInForce, summaries_in_force
from ..context import InvocationContext
from . import ranges

Trigger = Literal["window", "tokens", "context_full"]


class HistoryView:
    def __init__(self, ctx: InvocationContext) -> None:
        self.ctx = ctx
        self.events = events_in_view(ctx)
        self.summaries = summaries_in_force(self.events, ctx.branch)
        self.summarised_to = self.summaries[-1].last_seq if self.summaries else 0
        self.raw = [event for event in self.events if not event.actions.compaction]
        self.unsummarised = [event for event in self.raw if event.seq > self.summarised_to]

    def without_last(self, keep: int) -> list[Event]:
        return ranges.self_contained(self.unsummarised, keep, self.ctx.invocation_id)

    def is_worth_it(self, covered: list[Event], rolled_in: list[SummaryInForce]) -> bool:
        """The last summary's size is the best guess at the next one's."""
        new = [event.content for event in covered if event.seq > self.summarised_to]
        if not any(new):
            return False
        removed = ranges.serialised_size([*new, *(each.content for each in rolled_in)])
        return removed > ranges.serialised_size(each.content for each in self.summaries[-1:])

    def place(
        self,
        summary: Event,
        trigger: Trigger,
        covered: list[Event],
        rolled_in: list[SummaryInForce],
    ) -> None:
        """Makes the summariser's event the summary of this range. Raises if it is unfit."""
        compaction = summary.actions.compaction
        if compaction is None or not compaction.compacted_content.text.strip():
            raise NoAnswerError("The summary was empty.")
        if summary.turnscope.cut:
            raise NoAnswerError("The summary was cut short by the model's token limit.")
        compaction.compacted_content.role = "model"
        for part in compaction.compacted_content.parts:
            part.text = part.text and plain_text(part.text)
        first_seq = rolled_in[0].first_seq if rolled_in else covered[0].seq
        last_seq = covered[-1].seq if covered else self.summarised_to
        in_range = [event for event in self.raw if first_seq <= event.seq <= last_seq]
        compaction.start_timestamp = in_range[0].timestamp
        compaction.end_timestamp = in_range[-1].timestamp
        all_branches = (e.branch for e in self.ctx.session.events if first_seq <= e.seq <= last_seq)
        is_shared = not any(all_branches)
        summary.author, summary.invocation_id = "user", new_id()
        summary.branch = None if is_shared else self.ctx.branch
        replaced = [each.content for each in rolled_in] + [event.content for event in covered]
        summary.turnscope.summary = SummaryDetails(
            first_seq=first_seq,
            last_seq=last_seq,
            event_count=len(in_range),
            trigger=trigger,
            tokens_before=ranges.estimate_tokens(replaced),
            tokens_after=ranges.estimate_tokens([compaction.compacted_content]),
            shared=is_shared,
        )
