"""What tells one session from another, wherever they are listed."""

from collections.abc import Mapping
from dataclasses import dataclass

from webui.base.text import clip
from webui.log.storage import SessionInfo
from webui.ui.render.formats import moment
from webui.ui.render.i18n import t

from .findings import problem_count
from .page import Page


@dataclass(frozen=True, slots=True)
class SessionFacts:
    name: str
    when: str
    model: str | None
    problems: int
    """The model and the problems come from the index, and are blank until it has read the
    session."""
    forked_from: str | None

    def __str__(self) -> str:
        """On one line, for a picker."""
        parts = (
            clip(self.name, 60),
            self.when,
            self.model,
            t("sessions.problems", count=self.problems) if self.problems else None,
            self.forked_from and t("sessions.fork_of", parent=clip(self.forked_from, 30)),
        )
        return " · ".join(filter(None, parts))


def describe(page: Page, info: SessionInfo, parent: SessionInfo | None = None) -> SessionFacts:
    row, view = page.project.index.row(info), page.feed.view
    problems = row.problems if row else 0
    if info.id == page.session_id and view.complete and view.counts_are_ready:
        problems = problem_count(view)
    forked_from = None
    if info.parent_id:
        is_parent = parent and parent.created < info.created  # Its id may have been used again.
        forked_from = _name(parent) if parent and is_parent else t("sessions.gone")
    model = row.model if row else None
    return SessionFacts(_name(info), moment(info.updated), model, problems, forked_from)


def describe_all(page: Page, sessions: Mapping[str, SessionInfo]) -> dict[str, str]:
    """The options of a picker, from the sessions by id."""
    return {
        key: str(describe(page, info, sessions.get(info.parent_id or "")))
        for key, info in sessions.items()
    }


def _name(info: SessionInfo) -> str:
    return info.name or t("sessions.untitled")
