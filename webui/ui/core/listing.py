"""A panel that is a list of rows, as it is shown with no page around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from markupsafe import Markup

from webui.ui.render.i18n import t

from . import kit
from .scene import Scene
from .view import SessionView

Row = TypeVar("Row")


@dataclass(frozen=True)
class Listing(Generic[Row]):
    """A panel's `export`. The shared file has all its rows, and a live link sends the new ones."""

    rows: Callable[[SessionView], Sequence[Row]]
    render: Callable[[Scene, Row], str]
    seq: Callable[[Row], int]
    empty: str | None = None
    """This is the catalogue key of the words that are shown when there are no rows."""
    classes: str = ""
    newest_first: bool = False
    overview: Callable[[SessionView], str] | None = None

    def head(self, view: SessionView) -> Markup:
        if not self.rows(view):
            return kit.empty_html(t(self.empty)) if self.empty else Markup()
        return Markup(self.overview(view) if self.overview else "")

    def __call__(self, view: SessionView) -> Markup:
        rows = self.rows(view)
        shown = (self.render(Scene(view), row) for row in rows[:: -1 if self.newest_first else 1])
        holder = Markup('<div class="{}">{}</div>')
        return self.head(view) + holder.format(self.classes, Markup("".join(shown)))
