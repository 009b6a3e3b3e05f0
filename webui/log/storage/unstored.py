"""What a turn said, and why it ended, while the database could take neither."""

from dataclasses import dataclass, field

from .. import Entry, Event, Failure, Notice
from ..content import Content
from ..event import new_id
from .drafts import words_of


@dataclass(eq=False, slots=True)
class Unstored:
    """A turn's failure and replies, held in memory until the database takes writes again."""

    failure: Failure
    replies: list[Event] = field(default_factory=list)

    def keep(self, event: Event) -> None:
        """Keeps the text of a reply, but not its tool calls, which were never made."""
        reply = words_of(event, Content.from_text(event.text, role="model"))
        reply.id, reply.interrupted = new_id(), True
        self.replies.append(reply)

    def shown(self) -> list[Entry]:
        """Returns the entries to show to the session's followers. They have no sequence number."""
        said = self.failure.message, self.failure.remedy
        notice = Notice(code="turn_not_stored", message=" ".join(filter(None, said)))
        return [notice, *(each.model_copy(update={"partial": True}) for each in self.replies)]

    def error_event(self, started: Entry) -> Event:
        """Returns the event that records the failure, once the database takes writes again."""
        error = Event(
            invocation_id=started.invocation_id,
            author=started.author,
            error_code=self.failure.error_type,
            error_message=self.failure.message,
        )
        error.turnscope.failure = self.failure
        return error
