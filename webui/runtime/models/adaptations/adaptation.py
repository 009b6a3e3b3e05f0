"""One change to a request, and the refusal that calls for it."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from webui.base.errors import BadRequestError
from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.log import Note, Notice, ParameterAdapted


@dataclass(frozen=True, eq=False)
class Adaptation:
    parameter: str
    apply: Callable[[Json], Json]
    """Takes the chat-completions form. Returns a changed copy, or an equal one."""
    _: KW_ONLY
    signal: str | None = None
    """A pattern for the provider's words. By default, the parameter's name."""
    any_status: bool = False
    """True if some provider gives this refusal as something other than a bad request."""
    is_guess: bool = False
    """A guess is tried after any unexplained refusal, noted if it works, and not remembered."""
    is_lasting: bool = True
    """False if the fault lies in one session's history, so that others are spared the change."""
    renamed_to: str | None = None
    reshaping: str | None = None
    """What is done, if it is neither dropping nor renaming."""
    code: str = "request_reshaped"
    """The notice's, for a reshaping."""

    def is_asked_for(self, failure: CallFailure) -> bool:
        is_refusal = failure.error_type is BadRequestError and failure.cause is None
        if self.is_guess or not (is_refusal or self.any_status):
            return is_refusal
        words = f"{failure.parameter or ''} {failure.words}"
        return bool(re.search(self.signal or rf"\b{self.parameter}\b", words, re.IGNORECASE))

    def note(self, model: str, words: str, *, injected: bool = False) -> Note:
        if self.reshaping:
            return Notice(
                code=self.code, message=f"{self.reshaping}, because {model} said: {words}"
            )
        return ParameterAdapted(
            model=model,
            parameter=self.parameter,
            renamed_to=self.renamed_to,
            message=words,
            injected=injected,
        )
