"""Breaks tools and the model on purpose."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import ConfigDict, model_validator

from webui.base.errors import SettingsError, ToolTimeoutError
from webui.base.yaml_files import Data, Keyword, Section
from webui.log import Notice
from webui.runtime.context import Context
from webui.runtime.models import BaseLlm, LlmRequest
from webui.runtime.models.llm_request import ModelFault
from webui.runtime.plugins import BasePlugin
from webui.runtime.tools import BaseTool
from webui.runtime.tools.base_tool import DEFAULT_TIMEOUT
from webui.sources.native.stand_in import Replies, StandIn

Breakage = Literal["error", "empty", "timeout"]
BREAKAGES: tuple[Breakage, ...] = get_args(Breakage)
MODEL_FAULTS: tuple[ModelFault, ...] = get_args(ModelFault)

_TEMPERATURE = 0.7
"""Sent when the agent sets none, so that there is one to refuse."""


class Fault(Section):
    """A file may also give one as `parse` reads it."""

    model_config = ConfigDict(frozen=True)

    tool: str | None = None
    """None for a fault of the model."""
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


class FaultPlugin(BasePlugin):
    """A `once` fault leaves `faults` as it fires, so one list can serve turn after turn."""

    def __init__(self, faults: list[Fault], name: str = "turnscope_faults") -> None:
        super().__init__(name)
        self.faults = faults

    async def around_tool(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        fault = self._fire(tool.name, tool_args)
        if fault is None:
            return await run()
        tool_context.origin = "injected"
        # The model must not be able to tell, so these read like real failures.
        if fault.kind == "error":
            raise ConnectionError("the service is unavailable")
        if fault.kind == "timeout":
            raise ToolTimeoutError(tool.name, tool.timeout or DEFAULT_TIMEOUT)
        return fault.text or ""

    def wrap_model(self, *, callback_context: Context, llm: BaseLlm) -> BaseLlm:
        armed = self._find(None)
        if armed is None or not callback_context.agent_name:
            return llm

        async def generate(request: LlmRequest, stream: bool) -> Replies:
            asked = False

            def next_fault() -> ModelFault | None:
                nonlocal asked
                asked = True
                fault = self._fire(None)
                return cast(ModelFault, fault.kind) if fault else None

            request.fault = next_fault
            if armed.kind == "temperature" and request.config.temperature is None:
                request.config.temperature = _TEMPERATURE
            async with aclosing(llm.generate_content_async(request, stream)) as responses:
                async for response in responses:
                    if not (asked or response.partial or request.call.origin):
                        message = f"{llm.model} is not reached over HTTP, so no fault was injected."
                        await request.report(Notice(code="fault_not_applied", message=message))
                    yield response

        return StandIn(model=llm.model, generate=generate)

    def _find(self, tool: str | None, args: dict[str, Any] | None = None) -> Fault | None:
        fitting = (each for each in self.faults if each.tool == tool and each.args in (None, args))
        return next(fitting, None)

    def _fire(self, tool: str | None, args: dict[str, Any] | None = None) -> Fault | None:
        fault = self._find(tool, args)
        if fault and fault.once:
            with suppress(ValueError):  # The user may have just removed it.
                self.faults.remove(fault)
        return fault
