"""When a workflow runs a failed node again."""

import random

from pydantic import Field

from webui.base.records import Options


class RetryConfig(Options):
    max_attempts: int = Field(default=5, ge=0)
    """The first attempt included."""
    initial_delay: float = Field(default=1, ge=0)
    max_delay: float = Field(default=60, ge=0)
    backoff_factor: float = Field(default=2, gt=0)
    jitter: float = Field(default=1, ge=0)
    """Each delay is changed at random by up to this share of itself."""
    exceptions: list[str | type[BaseException]] | None = None
    """The classes to retry, or their names. None retries them all."""

    def delay_after(self, attempt: int, error: Exception) -> float | None:
        """Seconds to wait after this attempt (from 1) has failed, or None to give up."""
        classes = type(error).__mro__
        kinds = {*classes, *(each.__name__ for each in classes)}
        is_retried = self.exceptions is None or not kinds.isdisjoint(self.exceptions)
        if attempt >= self.max_attempts or not is_retried:
            return None
        # The exponent is capped so that the power cannot overflow.
        delay = min(
            self.initial_delay * self.backoff_factor ** min(attempt - 1, 64), self.max_delay
        )
        return min(max(delay * (1 + random.uniform(-self.jitter, self.jitter)), 0), self.max_delay)
