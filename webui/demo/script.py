"""`demo.yaml`: the rules by which the demo provider answers for one app."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from webui.base.yaml_files import Data, OneOrMany, Section, Versioned, parse_yaml, read_text

from .language import Text
from .script_file import SCRIPT_FILE, has_script

Refusal = Literal["rate_limit", "server_error", "broken_stream", "temperature"]
LastOutcome = Literal["ok", "empty", "error", "none"]


def _compile(pattern: Any) -> re.Pattern[str]:
    if not isinstance(pattern, str):
        raise ValueError("put quotes around the pattern")
    try:
        return re.compile(pattern, re.IGNORECASE | re.DOTALL)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error


Pattern = Annotated[re.Pattern[str], BeforeValidator(_compile)]


class Conditions(Section):
    """All that are given must fit."""

    asked: Pattern | None = None
    """The user's live question."""
    instruction: Pattern | None = None
    result: Pattern | None = None
    """Any tool result of this turn, the newest first."""
    outcome: Annotated[list[LastOutcome], OneOrMany] | None = None
    """That of this turn's newest tool result."""
    last: Pattern | None = None
    history: Pattern | None = None


class Rule(Conditions):
    unless: Conditions | None = None

    think: Text | None = None
    say: Text | None = None
    call: Annotated[list[dict[str, Data]], OneOrMany] | None = None
    """Arguments by tool name. The rule is passed over once the calls are made."""
    then: list["Rule"] | None = None
    refuse: Refusal | None = None
    times: int = Field(default=1, ge=1)
    """How many attempts are refused."""
    wait: float = Field(default=2, ge=0)
    """The seconds that a refusal asks the client to wait."""

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        if [bool(self.say or self.call), bool(self.then), bool(self.refuse)].count(True) != 1:
            raise ValueError("a rule needs one of: `say` or `call`; `then`; `refuse`")
        return self


class Script(Versioned):
    rules: list[Rule] = Field(default_factory=list)


def read_script(app_dir: Path) -> Script:
    """The script as it is now, so that an edit takes effect at the next request."""
    path = app_dir / SCRIPT_FILE
    return _parse(read_text(path), path) if has_script(app_dir) else Script()


@lru_cache(maxsize=64)
def _parse(text: str, path: Path) -> Script:
    return parse_yaml(Script, text, path)
