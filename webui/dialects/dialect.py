"""What must be known of an API to read its traffic."""

from collections.abc import Callable
from dataclasses import dataclass

from .draft import ReplyDraft
from .json_values import Json


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    route: str
    """What follows the base address."""
    recognises: Callable[[Json], bool]
    """Whether a request's body is in this dialect."""
    to_chat: Callable[[Json], Json]
    """A request's body in the chat-completions form. It never raises, whatever the body holds."""
    new_draft: Callable[[], ReplyDraft]
    """Starts a reply, for a `StreamReader` to fill in."""
