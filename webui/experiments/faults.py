"""Breaks tools and the model on purpose."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import ConfigDict, model_validator

from webui.base.errors import SettingsError, ToolTimeoutError
from webui.base.yaml_files import Data, Keyword, Section
from webui.log.observation import Injection
from webui.runtime.models.call_context import ModelFault

Breakage = Literal["error", "empty", "timeout"]
BREAKAGES: tuple[Breakage, ...] = get_args(Breakage)
MODEL_FAULTS: tuple[ModelFault, ...] = get_args(ModelFault)

REFUSED_TEMPERATURE = 0.7
"""The temperature that is sent when the agent sets none, so that there is one to refuse."""


class Fault(Section):
    """One way to break a tool or the model. A file may also give it as `parse` reads it."""

    model_config = ConfigDict(frozen=True)

    tool: str | None = None
    """The tool to break, or None for a fault of the model."""
    kind: Annotated[Literal[Breakage, "text", ModelFault], Keyword]
    text: str | None = None
    """What the tool returns, when the kind is `text`."""
    args: Data | None = None
    """When set, only a call with these arguments is broken."""
    once: bool = False

    @classmethod
    def _fields_in(cls, data: Any) -> dict[str, Any]:
        return dict(cls.parse(data)) if isinstance(data, str) else super()._fields_in(data)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind in MODEL_FAULTS and self.tool:
            raise ValueError(f"{self.kind} is a fault of the model, so it takes no `tool`")
        if self.kind not in MODEL_FAULTS and not self.tool:
            raise ValueError("name the `tool` to break")
        if (self.kind == "text") != (self.text is not None):
            raise ValueError("`kind: text` and `text:` go together")
        return self

    def __str__(self) -> str:
        """The fault as a flag gives it."""
        return f"{self.tool or 'model'}={self.kind}" + (":once" if self.once else "")

    @property
    def injection(self) -> Injection:
        """What the Observation of a broken tool records about this fault."""
        return cast(Injection, self.kind)

    def result(self, time_limit: float) -> str:
        """What the broken tool returns or raises. The model must take it for a real failure."""
        if self.kind == "error":
            raise ConnectionError("the service is unavailable")
        if self.kind == "timeout":
            raise ToolTimeoutError(str(self.tool), time_limit)
        return self.text if self.text is not None else ""

    @classmethod
    def parse(cls, flag: str) -> Self:
        """Reads `search=error`, `search=empty:once` or `model=rate_limit`."""
        target, _, how = (each.strip() for each in flag.partition("="))
        kind, _, times = (each.strip() for each in how.lower().partition(":"))
        on_model = target == "model" and kind in MODEL_FAULTS
        if not (on_model or (target and kind in BREAKAGES)) or times not in ("", "once", "always"):
            raise SettingsError(
                f"{flag!r} is not a fault.",
                remedy=f"Write TOOL={'|'.join(BREAKAGES)} or model={'|'.join(MODEL_FAULTS)}, "
                "with :once after it to break only one call.",
            )
        tool = None if on_model else target
        return cls.model_validate({"tool": tool, "kind": kind, "once": times == "once"})


class EditedArguments(Section):
    """The first call of `tool` with `args` runs with `to` instead."""

    tool: str
    args: Data
    to: Data


def find_fault(faults: list[Fault], tool: str | None, args: Data | None = None) -> Fault | None:
    """The first fault that would break this call. `tool` is None for a call to the model."""
    return next((each for each in faults if each.tool == tool and each.args in (None, args)), None)


def fire_fault(faults: list[Fault], tool: str | None, args: Data | None = None) -> Fault | None:
    """A `once` fault leaves the list as it fires, so one list can serve turn after turn."""
    fault = find_fault(faults, tool, args)
    if fault and fault.once:
        with suppress(ValueError):  # The user may have just removed it.
            faults.remove(fault)
    return fault
