"""Decides, for each call, what to do about the context cache."""

import hashlib
import json
import time
from typing import Any, Literal

from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.log import CacheDecision
from webui.log.model_call import CacheAction
from webui.log.response import CacheMetadata

from .cache_config import ContextCacheConfig
from .cache_methods import CacheMethod, cache_method
from .llm_request import LlmRequest
from .providers import ANTHROPIC, GROQ
from .settings import Endpoint


class ContextCache:
    """One call's dealings with the cache. All that it remembers is in the previous reply."""

    def __init__(self, request: LlmRequest, endpoint: Endpoint, body: Json) -> None:
        self._request = request
        self._endpoint = endpoint
        self._body = body
        self._messages: list[Json] = body["messages"]
        self._start = 1 if self._messages and self._messages[0]["role"] == "system" else 0
        self.decision = self._decision("off", 0)

    async def prepare(self) -> Json:
        """Makes the decision, and returns the body that acts on it."""
        config = self._request.cache_config
        if config is None:
            return self._body
        if ANTHROPIC.serves(self._endpoint.base_url):
            self.give_up("Anthropic's OpenAI-compatible endpoint has no cache; OpenRouter's has.")
            return self._body
        method = cache_method(self._endpoint, config)
        if method is None:
            self.decision.action = "provider_managed"
            return self._with_key()
        self.decision = await self._decide(method, config)
        if name := self.decision.cache_name:
            return method.use(self._body, self._start + self.decision.contents_count, name)
        return self._body

    def give_up(self, problem: str) -> None:
        """The call goes on uncached."""
        count = self.decision.contents_count
        self.decision = self._decision("creation_failed", count, problem=problem)

    @property
    def metadata(self) -> CacheMetadata | None:
        """The decision as ADK programs see it."""
        decision = self.decision
        if decision.action == "off":
            return None
        return CacheMetadata(
            fingerprint=decision.fingerprint,
            contents_count=decision.contents_count,
            cache_name=decision.cache_name,
            expire_time=decision.expire_time,
            invocations_used=decision.uses,
        )

    def _with_key(self) -> Json:
        """The key routes a session's calls to one cache. It is a hash, so no user id leaves."""
        key = self._request.cache_key
        if key is None or GROQ.serves(self._endpoint.base_url):
            return self._body
        return self._body | {"prompt_cache_key": _digest(key)}

    async def _decide(self, method: CacheMethod, config: ContextCacheConfig) -> CacheDecision:
        reply = self._request.previous_reply
        call = reply.turnscope.model_call if reply else None
        if reply is None or call is None or call.cache is None:
            return self._decision("first_request", self._settled_count())
        last = call.cache
        if not self._still_starts_with(last):
            if last.cache_name and call.base_url == self._endpoint.base_url:
                await method.delete(last.cache_name)
            return self._decision("prefix_changed", self._settled_count())
        if last.cache_name:
            uses = (last.uses or 0) + (reply.invocation_id != self._request.invocation_id)
            if time.time() >= (last.expire_time or 0):
                return await self._create(method, config, "time")
            if uses > config.cache_intervals:
                await method.delete(last.cache_name)
                return await self._create(method, config, "uses")
            reused = {"action": "reused", "uses": uses, "renewed_because": None}
            return last.model_copy(update=reused | {"max_uses": config.cache_intervals})
        minimum = max(config.min_tokens, method.floor)
        tokens = reply.usage_metadata.prompt_token_count if reply.usage_metadata else None
        if (tokens or 0) < minimum:
            return self._decision("below_minimum", self._settled_count(), minimum_tokens=minimum)
        return await self._create(method, config, None)

    async def _create(
        self,
        method: CacheMethod,
        config: ContextCacheConfig,
        renewed_because: Literal["uses", "time"] | None,
    ) -> CacheDecision:
        count = self._settled_count()
        started = time.time()
        try:
            name = await method.create(self._body, self._start + count)
        except CallFailure as failure:
            return self._decision("creation_failed", count, problem=failure.words)
        return self._decision(
            "renewed" if renewed_because else "created",
            count,
            uses=1,
            max_uses=config.cache_intervals,
            renewed_because=renewed_because,
            cache_name=name,
            expire_time=started + method.lifetime,
        )

    def _settled_count(self) -> int:
        """How many messages come before the live question. A call is never cut from its result."""
        roles = [message["role"] for message in self._messages[self._start :]]
        while roles and roles[-1] != "user":
            roles.pop()
        while roles and roles[-1] == "user":
            roles.pop()
        return len(roles)

    def _still_starts_with(self, last: CacheDecision) -> bool:
        longer = len(self._messages) > self._start + last.contents_count
        return longer and self._fingerprint(last.contents_count) == last.fingerprint

    def _decision(self, action: CacheAction, count: int, **details: Any) -> CacheDecision:
        fingerprint = self._fingerprint(count)
        return CacheDecision(
            action=action, fingerprint=fingerprint, contents_count=count, **details
        )

    def _fingerprint(self, count: int) -> str:
        prefix = self._messages[: self._start + count]
        model = [self._endpoint.base_url, self._endpoint.model]
        return _digest([model, self._body.get("tools"), prefix])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
