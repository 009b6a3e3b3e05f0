"""The failures that stand in for a provider's when a fault is injected."""

from webui.base.errors import BadRequestError, RateLimitError
from webui.dialects.failures import CallFailure

from .call_context import ModelFault

_RETRIES = 3
"""Enough to watch a countdown; a fault that is always injected then fails in seconds."""


def injected_failure(fault: ModelFault) -> CallFailure:
    if fault == "rate_limit":
        words = "Rate limit reached (an injected fault)."
        failure = CallFailure(words, status=429, cause="rate_limit", error_type=RateLimitError)
    elif fault == "temperature":
        words = "This model does not accept a temperature (an injected fault)."
        failure = CallFailure(words, status=400, error_type=BadRequestError)
    else:
        failure = CallFailure("The stream was cut (an injected fault).", cause="broken_stream")
    failure.injected, failure.most_retries = True, _RETRIES
    return failure
