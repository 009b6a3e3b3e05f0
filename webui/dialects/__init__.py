"""Reads the APIs that models speak, from the bytes alone: no client, and no `openai` import.

A dialect is one file that defines a `Dialect`, and one entry in `DIALECTS`.
"""

from .chat import CHAT
from .dialect import Dialect
from .json_values import Json
from .messages import MESSAGES
from .responses import RESPONSES

__all__ = ["CHAT", "RESPONSES", "Dialect", "Json", "chat_form", "dialect_at", "dialect_of"]

DIALECTS = (RESPONSES, MESSAGES, CHAT)
"""Chat completions come last, since they take any body that the others do not."""


def dialect_at(path: str) -> Dialect | None:
    """The dialect that a POST to this path speaks. None if it is no model call."""
    route = path.partition("?")[0].rstrip("/")
    return next((each for each in DIALECTS if route.endswith(each.route)), None)


def dialect_of(body: Json) -> Dialect:
    """The dialect of a stored request, by its shape."""
    return next(each for each in DIALECTS if each.recognises(body))


def chat_form(body: Json) -> Json:
    """A request of any dialect as a chat-completions body, which is what every view reads."""
    return dialect_of(body).to_chat(body)
