"""OpenAI's Responses API."""

from .dialect import RESPONSES, polled_reply_id
from .draft import ECHO

__all__ = ["ECHO", "RESPONSES", "polled_reply_id"]
