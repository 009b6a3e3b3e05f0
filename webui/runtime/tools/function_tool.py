"""A Python function as a tool."""

import inspect
from collections.abc import Callable
from typing import Any

from webui.base.concurrency import run_in_thread, settle
from webui.log import Outcome

from ..context import Context
from ..types import FunctionDeclaration
from .annotations import docstring_of, name_of, raw_signature, underlying
from .base_tool import DEFAULT_TIMEOUT, BaseTool
from .signature import ToolSignature


class FunctionTool(BaseTool):
    """The function's name, docstring and signature describe it to the model."""

    def __init__(
        self,
        func: Callable[..., Any],
        *,
        require_confirmation: bool | Callable[..., Any] = False,
        timeout: float | None = DEFAULT_TIMEOUT,
        in_thread: bool = True,
        polling: bool = False,
        classify: Callable[[Any], Outcome | None] | None = None,
    ) -> None:
        """
        Args:
            require_confirmation: True, or a function of any of the tool's arguments.
            timeout: In seconds; None for no limit.
            in_thread: False runs a sync function on the event loop, which it then blocks.
            polling: True if the same result many times in a row is no sign of a loop.
            classify: Gives a result's outcome, or None to leave it to the usual rule.
        """
        super().__init__(
            name=name_of(func),
            description=docstring_of(func),
            timeout=timeout,
            polling=polling,
        )
        work = underlying(func)
        if inspect.isgeneratorfunction(work) or inspect.isasyncgenfunction(work):
            raise TypeError(f"The tool {self.name} yields. Make it return its one result.")
        self.func = func
        self._signature = ToolSignature(self.name, func)
        self._require_confirmation = require_confirmation
        self.runs_in_thread = in_thread and not inspect.iscoroutinefunction(work)
        self._classify = classify
        self.acts = self._signature.returns_none or None
        # Threads that each read the state and write it back would lose one another's changes.
        self.takes_turns = self.runs_in_thread and self._signature.context_parameter is not None

    def _get_declaration(self) -> FunctionDeclaration:
        return FunctionDeclaration(
            name=self.name,
            description=self.description,
            parameters_json_schema=self._signature.json_schema,
        )

    async def check_require_confirmation(self, args: dict[str, Any], tool_context: Context) -> bool:
        rule = self._require_confirmation
        if rule is False:
            return False
        # Nobody should be asked to approve a call that cannot run, so this checks the arguments.
        keywords = self._signature.bind(args, tool_context)
        if rule is True:
            return True
        wanted = raw_signature(rule).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in wanted.values()):
            offered = {"tool_context": tool_context, **keywords}
            keywords = {name: value for name, value in offered.items() if name in wanted}
        return bool(await settle(rule(**keywords)))

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        call = self._signature.prepare(args, tool_context)
        return await settle(await run_in_thread(call) if self.runs_in_thread else call())

    def classify(self, value: Any, args: dict[str, Any]) -> Outcome | None:
        return self._classify(value) if self._classify else None
