"""A judge's stored reviews of a session's turns. `lab/judge/review.py` asks for them."""

from typing import Any, Self

from pydantic import Field

from webui.base.foreign_json import validate
from webui.insights.opinion import Opinion
from webui.log.storage import SessionKey

from .jobs import Job, Task

_OF_THIS_DATABASE = ("id", "userId", "sessionId")


class Asked(Task):
    opinion: Opinion | None = None


class Review(Job[Asked]):
    """One call to the judge. It is a job, so it outlives its tab and is stored."""

    kind = "review"

    session_id: str
    turn_number: int
    model: str
    tasks: list[Asked] = Field(default_factory=lambda: [Asked()], min_length=1, max_length=1)

    def exported(self) -> dict[str, Any]:
        return {k: v for k, v in self.to_json().items() if k not in _OF_THIS_DATABASE}

    @classmethod
    def imported(cls, exported: dict[str, Any], key: SessionKey) -> Self:
        """Returns a review of that session, with a new id. Raises `BadJsonError`."""
        kept = {k: v for k, v in exported.items() if k not in _OF_THIS_DATABASE}
        return validate(cls, kept | {"userId": key.user_id, "sessionId": key.session_id})
