"""What is seen of one model call and of one tool call, until ADK stores its event."""

import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from google.adk.events import EventActions
from google.adk.models.llm_request import LlmRequest

from webui.base.keys import remember_request
from webui.base.plain import plain
from webui.experiments.recording import RecordedResult
from webui.log import Event, Failure, ModelCall, Note, Observation, Retry
from webui.log.content import Content
from webui.log.details import EventDetails
from webui.log.history import Speaker
from webui.log.observation import Injection, Origin
from webui.log.storage.state import lasting
from webui.patches.http_clients import overhear
from webui.runtime import models
from webui.runtime.models.call_context import CallContext

from .wording import Client, body_of

_CHAT_PATH = "/chat/completions"
_CACHE_COUNT = re.compile(rb'"\w*[cC]ache(?:d|_?[rR]ead|_hit)\w*"\s*:\s*\d')
_OVERLAP_BYTES = 100
"""A field's name may be split between two pieces of a stream."""


class ModelCallWatch(CallContext):
    """The context of a model call on ADK. For ADK's own classes it fills the record from HTTP."""

    def __init__(
        self, request: LlmRequest | None, client: Client, report: Callable[[Note], Awaitable[None]]
    ) -> None:
        model = (request.model if request else None) or ""
        super().__init__(ModelCall(model=model, client=client), report)
        self.is_over = False
        self.error: Exception | None = None
        self.reply: Content | None = None
        """The reply, before the app's callbacks and planner have had it."""
        self.details = EventDetails()
        """What our client, or a recording, says of the reply. ADK's reply has no place for it."""
        self.reports_cache = False
        """Whether the provider's reply, as it crossed the wire, held a count of cached tokens."""
        self._heard = b""
        self._request = request
        self._last_reply: tuple[int, float] | None = None

    @property
    def was_made(self) -> bool:
        """Whether the call has reached a model. It never does if a callback answers it first."""
        return any((self.is_over, self.record.base_url, self.record.time_to_first_token))

    def finish(self) -> None:
        if self.is_over:
            return
        self.is_over, record, request = True, self.record, self._request
        self.note_end(lambda: body_of(request, record.client) if request else None)
        record.request = plain(record.request)

    async def sending(self, request: Any) -> None:
        remember_request(str(request.url), request.headers.items())
        if self.is_over or not self.record.client or not request.url.path.endswith(_CHAT_PATH):
            return
        if self.record.base_url:
            await self.report(self._retry())
            self.record.attempts += 1
        self._last_reply = None
        address = request.url.copy_with(userinfo=b"", query=None)
        self.record.base_url = models.redact(str(address).removesuffix(_CHAT_PATH))
        self.record.request = json.loads(await request.aread())
        self.record.model = self.record.request.get("model") or self.record.model

    def received(self, response: Any) -> None:
        self._last_reply = response.status_code, time.time()
        if self.record.client == "LiteLlm" and not self.is_over:
            overhear(response, self._look_for_cache_count)

    def _look_for_cache_count(self, data: bytes) -> None:
        heard = self._heard + data
        self.reports_cache = self.reports_cache or bool(_CACHE_COUNT.search(heard))
        self._heard = heard[-_OVERLAP_BYTES:]

    def correct_usage(self, event: Event) -> None:
        """Adds the cache writes, and drops the 0 that `LiteLlm` gives for an unreported cache."""
        event.turnscope.cache_writes = self.details.cache_writes
        usage, record = event.usage_metadata, self.record
        is_unreported = record.client == "LiteLlm" and not (self.reports_cache or record.origin)
        if usage and is_unreported and usage.cached_content_token_count == 0:
            usage.cached_content_token_count = None

    def _retry(self) -> Retry:
        """The model class retries by itself, so its wait is known only once it is over."""
        status, failed_at = self._last_reply or (None, time.time())
        cause: Literal["connection", "rate_limit", "server_error"] = (
            "connection" if status is None else "rate_limit" if status == 429 else "server_error"
        )
        return Retry(
            cause=cause,
            message=f"HTTP {status}" if status else "No response.",
            status=status,
            attempt=self.record.attempts,
            max_attempts=self.record.attempts + 1,
            timestamp=failed_at,
            wait=time.time() - failed_at,
        )


@dataclass(kw_only=True)
class ToolCallWatch:
    """What the hooks learn of a tool call, for its Observation."""

    name: str
    args: dict[str, Any]
    speaker: Speaker
    is_agent: bool
    acts: bool | None
    actions: EventActions
    """This call's own, which the tool and the callbacks write to."""
    started: float = field(default_factory=time.monotonic)
    duration: float | None = None
    error: Exception | None = None
    origin: Origin | None = None
    injection: Injection | None = None
    edited_from: dict[str, Any] | None = None
    replayed: RecordedResult | None = None
    is_held: bool = False
    """True while the call waits for the experiment, and still true if it was stopped there."""

    def restart(self) -> None:
        self.started, self.is_held = time.monotonic(), False

    def finish(self) -> None:
        if self.duration is None:
            self.duration = time.monotonic() - self.started

    def describe(self, observation: Observation) -> None:
        observation.args = plain(self.args)
        observation.duration = self.duration
        observation.from_agent = self.is_agent or None
        observation.origin, observation.injection = self.origin, self.injection
        observation.edited_from = self.edited_from
        observation.state_delta = plain(lasting(self.actions.state_delta)) or None
        observation.artifact_delta = dict(self.actions.artifact_delta) or None
        observation.acts = self.acts
        if self.error:
            observation.outcome, observation.reason = "error", "raised"
            observation.traceback = Failure.from_exception(self.error).traceback
        if recorded := self.replayed and self.replayed.observation:
            observation.origin, observation.duration = recorded.origin or "replayed", None
            for name in ("outcome", "reason", "traceback", "injection"):
                setattr(observation, name, getattr(recorded, name))
            if recorded.edited_from is not None and self.edited_from is None:
                observation.args, observation.edited_from = recorded.args, recorded.edited_from
