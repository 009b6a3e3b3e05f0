"""Fits one call's request to its provider, and remembers what each model has asked for."""

import re
from functools import reduce

from webui.base.errors import EndpointError, ModelNotFoundError
from webui.dialects import CHAT, RESPONSES, Dialect, Json
from webui.dialects.failures import CallFailure
from webui.dialects.responses import ECHO
from webui.dialects.responses.from_chat import responses_body
from webui.log import Note, Notice

from ..settings import Endpoint
from ..values import DialectName
from . import repairs
from .adaptation import Adaptation
from .table import ADAPTATIONS, USE_RESPONSES

_WITHOUT_ECHO = repairs.strip(ECHO)
_NO_ROUTE = re.compile(r"not implemented|not support (the )?(/v1/)?responses", re.IGNORECASE)

_learnt: dict[tuple[Endpoint, DialectName | None], dict[Adaptation, str]] = {}
"""What each model has asked for since the process began, with its words."""


class Adapter:
    def __init__(
        self, endpoint: Endpoint, body: Json, *, dialect: DialectName | None, adapt: bool
    ) -> None:
        self.original = body
        """In the chat-completions form, before any change."""
        self._endpoint = endpoint
        self._key = (endpoint, dialect)
        self._forced = [USE_RESPONSES] if dialect == "responses" else []
        self._allowed = [each for each in ADAPTATIONS if adapt]
        if dialect and adapt:
            self._allowed.remove(USE_RESPONSES)
        known = _learnt.get(self._key, {})
        self._made = {each: known[each] for each in list(known) if each in self._allowed}
        self._injected: list[Adaptation] = []
        self._left_chat: CallFailure | None = None
        """The refusal that made this call turn to the Responses API."""

    @property
    def dialect(self) -> Dialect:
        return RESPONSES if USE_RESPONSES in (*self._forced, *self._made) else CHAT

    def body(self) -> Json:
        """What is sent."""
        body = self._adapted()
        if self.dialect is RESPONSES:
            return responses_body(body)
        return _WITHOUT_ECHO(body) if any(ECHO in m for m in body["messages"]) else body

    def words_for(self, adaptation: Adaptation) -> str | None:
        """What the provider said, if this change is in force."""
        return self._made.get(adaptation)

    def reminders(self, *, opens_session: bool) -> list[Note]:
        """Notes for what was learnt earlier: once a session, and for each attachment left out."""
        notes = []
        for adaptation, words in self._made.items():
            body = self.original
            if not opens_session:
                if adaptation.code != "attachment_not_sent":
                    continue
                body = body | {"messages": body["messages"][-1:]}
            if adaptation.apply(body) != body:
                notes.append(adaptation.note(self._endpoint.model, words))
        return notes

    def adapt_to(self, failure: CallFailure) -> list[Note] | None:
        """Makes the change that this failure asks for. None if there is none left to make."""
        if self._left_chat and _lacks_the_route(failure):
            return self._return_to_chat(self._left_chat)
        asked = [each for each in self._allowed if each.is_asked_for(failure)]
        asked.sort(
            key=lambda each: each is not USE_RESPONSES and each.parameter != failure.parameter
        )
        made = (self.make(adaptation, failure) for adaptation in asked)
        return next((notes for notes in made if notes is not None), None)

    def make(self, adaptation: Adaptation, failure: CallFailure) -> list[Note] | None:
        """The notes for this change. None if it is not allowed, or would alter nothing."""
        if adaptation not in self._allowed or adaptation in self._made:
            return None
        body = self._adapted()
        if adaptation is USE_RESPONSES:
            self._left_chat = failure
        elif adaptation.apply(body) == body:
            return None
        self._made[adaptation] = failure.words
        if failure.injected:
            self._injected.append(adaptation)
        note = adaptation.note(self._endpoint.model, failure.words, injected=failure.injected)
        return [] if adaptation.is_guess else [note]

    def succeed(self) -> list[Note]:
        """Remembers the changes, which have led to a reply. Returns the notes for its guesses."""
        guesses = [each for each in self._made if each.is_guess]
        passing = guesses + self._injected
        lasting = {a: words for a, words in self._made.items() if a.is_lasting and a not in passing}
        if lasting:
            _learnt[self._key] = _learnt.get(self._key, {}) | lasting
        return [each.note(self._endpoint.model, self._made[each]) for each in guesses]

    def _adapted(self) -> Json:
        chosen = [each for each in ADAPTATIONS if each in self._made or each in self._forced]
        return reduce(lambda body, each: each.apply(body), chosen, self.original)

    def _return_to_chat(self, refusal: CallFailure) -> list[Note]:
        """A gateway passed on OpenAI's advice, but has no Responses API itself."""
        self._left_chat = None
        del self._made[USE_RESPONSES]
        self._allowed.remove(USE_RESPONSES)
        message = f"{self._endpoint.base_url} has no Responses API, so chat completions are used."
        return [Notice(code="dialect_changed", message=message), *(self.adapt_to(refusal) or ())]


def _lacks_the_route(failure: CallFailure) -> bool:
    if failure.status and failure.error_type in (EndpointError, ModelNotFoundError):
        return True
    return bool(_NO_ROUTE.search(failure.words))
