"""The model calls of a session, with their token counts."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from webui.log import CompactionFailed, Entry, Event, ModelCall
from webui.log.content import GenerateContentResponseUsageMetadata as Reported
from webui.log.details import CacheWrites

CacheResult = Literal["hit", "partial", "miss", "unreported"]

_HIT_SHARE = 0.8
_BLOCK_TOKENS = 128
"""Caches keep whole blocks, so a hit falls short by up to one. OpenAI's are the largest."""

_PRICE_PERIOD = 1800
"""Seconds. Prices change on the hour or the half hour."""
_SHORT_PROMPT = 30_000
"""No provider has a higher rate below this. Above it, nearly all change at whole thousands."""


@dataclass(slots=True)
class Call:
    seq: int
    agent: str
    """Empty for the summariser."""
    record: ModelCall
    ended: float
    prompt: int | None = None
    cached: int | None = None
    output: int | None = None
    """The three are the provider's counts. None is "not reported", which is not 0."""
    cache_writes: CacheWrites | None = None
    previous: "Call | None" = field(default=None, repr=False, compare=False)
    """The same agent's last call that got a reply."""
    instruction: str = ""
    """As the log has it, before state is filled in."""
    latest_summary: int | None = None
    """The last summary made before this call."""

    def take_counts(self, usage: Reported) -> None:
        self.prompt, self.cached = usage.prompt_token_count, usage.cached_content_token_count
        self.output = usage.candidates_token_count
        if usage.total_token_count and self.prompt is not None:
            # Providers differ on whether reasoning is in the output count; it is in the total.
            self.output = usage.total_token_count - self.prompt

    @property
    def is_replayed(self) -> bool:
        """Its counts are the recording's: no provider was asked, and nothing was spent."""
        return self.record.origin == "replayed"

    @property
    def rate(self) -> float | None:
        return self.cached / self.prompt if self.prompt and self.cached is not None else None

    @property
    def result(self) -> CacheResult:
        """A hit reuses most of the previous prompt, however much was added to it."""
        if self.cached is None:
            return "unreported"
        if self.cached == 0:
            return "miss"
        # With no count for the previous prompt, as after Stop, only most of this one proves a hit.
        known = [call.prompt for call in (self.previous, self) if call and call.prompt]
        reusable = min(known, default=0)
        enough = min(reusable * _HIT_SHARE, max(reusable - _BLOCK_TOKENS, reusable / 2))
        return "hit" if self.cached >= enough else "partial"

    @property
    def follows_summary(self) -> bool:
        """Whether a summary has changed the agent's history since its previous call."""
        previous = self.previous
        return bool(self.agent and previous and previous.latest_summary != self.latest_summary)


@dataclass(frozen=True, slots=True)
class Tokens:
    """The counts of some calls to which the same prices apply."""

    prompt: int = 0
    cached: int = 0
    output: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    """`cached` and `written` are parts of `prompt`, and this is a part of `written`."""
    time: float | None = None
    longest_prompt: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.prompt + other.prompt,
            self.cached + other.cached,
            self.output + other.output,
            self.written + other.written,
            self.written_for_an_hour + other.written_for_an_hour,
            self.time,
            max(self.longest_prompt, other.longest_prompt),
        )


@dataclass(slots=True)
class Usage:
    """Sums of the counts reported for live calls, failed attempts included."""

    calls: int = 0
    unreported_calls: int = 0
    prompt: int = 0
    cached: int = 0
    output: int = 0
    prompt_with_cache_report: int = 0
    by_rate: dict[str, Tokens] = field(default_factory=dict, compare=False)
    """The same counts by half hour and by the prompt's length, since prices depend on both."""

    def add(self, call: Call) -> None:
        self.calls += 1
        self.unreported_calls += call.prompt is None
        self.prompt += call.prompt or 0
        self.output += call.output or 0
        if call.prompt and call.cached is not None:
            self.cached += call.cached
            self.prompt_with_cache_report += call.prompt
        prompt, writes = call.prompt or 0, call.cache_writes or CacheWrites(tokens=0)
        counts = prompt, (call.cached or 0) if prompt else 0, call.output or 0
        thousands = math.ceil(prompt / 1000) if prompt > _SHORT_PROMPT else 0
        self._add_tokens(
            f"{call.ended // _PRICE_PERIOD:.0f}/{thousands}",
            Tokens(*counts, writes.tokens, writes.for_an_hour, call.ended, prompt),
        )

    def _add_tokens(self, rate: str, tokens: Tokens) -> None:
        known = self.by_rate.get(rate)
        self.by_rate[rate] = known + tokens if known else tokens

    @property
    def rated(self) -> dict[str, Tokens]:
        """`by_rate`, or the bare sums of an eval result that was stored without it."""
        return self.by_rate or {"": Tokens(self.prompt, self.cached, self.output)}

    def merge(self, other: "Usage") -> None:
        for rate, tokens in other.rated.items():
            self._add_tokens(rate, tokens)
        self.calls += other.calls
        self.unreported_calls += other.unreported_calls
        self.prompt += other.prompt
        self.cached += other.cached
        self.output += other.output
        self.prompt_with_cache_report += other.prompt_with_cache_report

    @property
    def hit_rate(self) -> float | None:
        """Over the calls whose cached tokens were reported; None if there is none."""
        return (
            self.cached / self.prompt_with_cache_report if self.prompt_with_cache_report else None
        )


class Calls:
    """Fold entries in with `add`."""

    def __init__(self, log: Iterable[Entry] = ()) -> None:
        self.answered: list[Call] = []
        """Also those whose reply was counted by the provider, and then proved of no use."""
        self.of_agents: list[Call] = []
        """The answered calls, without the summariser's."""
        self.by_seq: dict[int, Call] = {}
        """Failed calls too."""
        self.latest_miss: Call | None = None
        """An agent's, and not its first call, of which nothing can be expected."""
        self.usage = Usage()
        self.usage_by_model: defaultdict[str, Usage] = defaultdict(Usage)
        self.spent: list[Call] = []
        """The calls and failed attempts that make up `usage`."""
        self.endpoints: dict[str, str | None] = {}
        """By model: where its latest such call went."""
        self.models: dict[str, None] = {}
        """Those that the agents asked, the latest last."""
        self.smallest_hit: dict[str, int] = {}
        """By model: the fewest tokens that it was seen to cache."""
        self._latest: dict[str, Call] = {}
        self._instructions: dict[str, str] = {}
        self._latest_summary: int | None = None
        for entry in log:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, CompactionFailed) and entry.model_call:
            call = self._open(entry, "", entry.model_call)
            if call.record.failed_usage:
                call.take_counts(call.record.failed_usage[-1])
        elif isinstance(entry, Event):
            if record := entry.turnscope.model_call:
                call = self._open(entry, "" if entry.actions.compaction else entry.author, record)
                if entry.usage_metadata:
                    call.take_counts(entry.usage_metadata)
                    call.cache_writes = entry.turnscope.cache_writes
                if entry.usage_metadata or not entry.error_code:
                    self._spend(call)
                if call.prompt or not entry.error_code:
                    self._add_answered(call)
            if entry.actions.compaction:
                self._latest_summary = entry.seq

    def _open(self, entry: Entry, agent: str, record: ModelCall) -> Call:
        call = self.by_seq[entry.seq] = Call(entry.seq, agent, record, entry.timestamp)
        call.previous, call.latest_summary = self._latest.get(agent), self._latest_summary
        if agent:
            self.models.pop(record.model, None)
            self.models[record.model] = None
        if record.instruction is not None:
            self._instructions[agent] = record.instruction
        call.instruction = self._instructions.get(agent, "")
        for usage in record.failed_usage or ():
            attempt = replace(call)
            attempt.take_counts(usage)
            self._spend(attempt)
        return call

    def _spend(self, call: Call) -> None:
        if not call.is_replayed:
            self.spent.append(call)
            self.endpoints[call.record.model] = call.record.base_url
            self.usage.add(call)
            self.usage_by_model[call.record.model].add(call)

    def _add_answered(self, call: Call) -> None:
        model = call.record.model
        self.answered.append(call)
        if call.agent:
            self.of_agents.append(call)
        self._latest[call.agent] = call
        if call.cached:
            self.smallest_hit[model] = min(call.cached, self.smallest_hit.get(model, call.cached))
        is_miss = call.result in ("miss", "partial") and not call.is_replayed
        if call.agent and call.previous and is_miss:
            self.latest_miss = call
