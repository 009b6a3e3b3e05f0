"""Reads and writes the APIs that models speak, with no client and no `openai` import.

Each dialect is a package with a `Dialect` for requests and writing, a `ReplyDraft` for reading
replies, and one entry in `DIALECTS`.
"""

from .chat import CHAT
from .compression import decompress
from .dialect import Dialect
from .gemini import GEMINI
from .json_values import Json, parse_body
from .media import Media
from .messages import MESSAGES
from .ollama import OLLAMA
from .provider_calls import ProviderCall
from .reply import Reply, ReplyReader, read_reply
from .request import APPROVAL_CALL, Message, ModelRequest, ToolCall
from .responses import RESPONSES, polled_reply_id

__all__ = [
    "APPROVAL_CALL",
    "CHAT",
    "DIALECTS",
    "GEMINI",
    "MESSAGES",
    "OLLAMA",
    "RESPONSES",
    "Dialect",
    "Json",
    "Media",
    "Message",
    "ModelRequest",
    "ProviderCall",
    "Reply",
    "ReplyReader",
    "ToolCall",
    "chat_form",
    "decompress",
    "dialect_at",
    "dialect_named",
    "dialect_of",
    "parse_body",
    "polled_reply_id",
    "read_reply",
]

DIALECTS: tuple[Dialect, ...] = (GEMINI, RESPONSES, MESSAGES, OLLAMA, CHAT)
"""Chat completions come last, since they take any body that the others do not."""


def dialect_at(url: str, body: Json | None = None) -> Dialect | None:
    """The dialect that a POST to this address or path speaks, or None if it is no model call.

    Other services have routes named `/messages` or `/api/chat` too. Only the body tells them apart.
    """
    path = url.partition("?")[0].rstrip("/")
    dialect = next((each for each in DIALECTS if each.serves(path)), None)
    return dialect if dialect and (body is None or dialect.is_model_call(body)) else None


def dialect_named(name: str) -> Dialect:
    return {each.name: each for each in DIALECTS}[name]


def dialect_of(body: Json) -> Dialect:
    """The dialect of a stored request, judged by its shape."""
    return next(each for each in DIALECTS if each.recognises(body))


def chat_form(body: Json) -> Json:
    """A request of any dialect as a chat-completions body, which is what every view reads."""
    return dialect_of(body).to_chat(body)
