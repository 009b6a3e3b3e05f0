"""What a row's template may ask about the page around it."""

from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import urlencode

from markupsafe import Markup

from webui.log import Entry, Event, Observation
from webui.log.content import Blob
from webui.ui.extend import Place

from .actions import action_buttons
from .page import Page
from .view import SessionView

PART_PATH = "ui/part"
IMAGE_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
"""What is shown as a picture. SVG is not, since it can hold scripts."""


@dataclass(frozen=True, slots=True)
class Scene:
    view: SessionView
    page: Page | None = None
    """None in an exported file."""

    @classmethod
    def of(cls, page: Page) -> "Scene":
        return cls(page.view, page)

    @property
    def interactive(self) -> bool:
        return self.page is not None and not self.page.replaying

    def actions(self, place: Place, entry: Entry, observation: Observation | None = None) -> Markup:
        return action_buttons(self.page, place, entry, observation) if self.page else Markup()

    def address(self, event: Event, index: int) -> str | None:
        """Where the browser gets one part of a message, which may be too large for the socket."""
        page = self.page
        if page is None:
            return None
        place = {"app": page.app, "user": page.user, "session": page.session_id}
        return f"{PART_PATH}?{urlencode({**place, 'seq': event.seq, 'index': index})}"

    def picture(self, event: Event, index: int, blob: Blob) -> str | None:
        if blob.mime_type not in IMAGE_TYPES:
            return None
        if self.page:
            return self.address(event, index)
        return f"data:{blob.mime_type};base64,{b64encode(blob.data).decode()}"
