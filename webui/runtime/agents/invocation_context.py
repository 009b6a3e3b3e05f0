"""ADK's path to `InvocationContext`."""

from webui.base.errors import LlmCallsLimitExceededError

from ..context import InvocationContext

__all__ = ["InvocationContext", "LlmCallsLimitExceededError"]
