"""What a judge said, after its quotations were checked."""

from pydantic import Field

from webui.base.records import Record

from .calls import Usage
from .cost import Route


class Finding(Record):
    """One remark of the judge, with words that its row really holds."""

    row: int
    quote: str
    reason: str

    def __str__(self) -> str:
        return f"#{self.row} “{self.quote}”: {self.reason}"


class Opinion(Record):
    model: str
    base_url: str | None = None
    usage: Usage | None = None
    """What the call took. It is None for an opinion from a recording, which costs nothing."""
    turn: int = 0
    """The turn's number in its test, from 1."""
    criterion: str | None = None
    """None for a review, which asks where the turn went wrong."""
    answer_hash: str = ""
    """A recorded opinion holds only for the answer that it was given on."""
    is_met: bool | None = None
    findings: list[Finding] = Field(default_factory=list)
    dropped: int = 0
    """How many findings were dropped, because their quotation could not be found."""
    unreadable: str | None = None
    """The start of a reply that is not in the form asked for."""

    @property
    def problem(self) -> str | None:
        """Why the reply is of no use. Such an opinion is kept only for its cost."""
        if self.unreadable is not None:
            return f"Its reply is not in the form asked for: “{self.unreadable}”"
        if not self.findings and (self.criterion or self.dropped):
            return "It quoted nothing that is in the log."
        return None

    @property
    def route(self) -> Route:
        return self.model, self.base_url
