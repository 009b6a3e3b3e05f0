"""Tools that steer the agent and fetch nothing."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from webui.base.errors import ToolError

from ..context import Context
from ..types import FunctionDeclaration
from .base_tool import BaseTool
from .signature import invalid_arguments


class TransferTool(BaseTool):
    is_control = True

    def __init__(self, agent_names: list[str]) -> None:
        description = "Hands the conversation to another agent, which answers in your place."
        super().__init__(name="transfer_to_agent", description=description)
        self._agent_names = agent_names

    def _get_declaration(self) -> FunctionDeclaration:
        declaration = super()._get_declaration()
        declaration.parameters_json_schema = {
            "type": "object",
            "properties": {"agent_name": {"type": "string", "enum": self._agent_names}},
            "required": ["agent_name"],
        }
        return declaration

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> None:
        name = args.get("agent_name")
        if name not in self._agent_names:
            raise ToolError(
                f"There is no agent {name!r} to transfer to. "
                f"The agents are: {', '.join(self._agent_names)}."
            )
        tool_context.actions.transfer_to_agent = name


class SetModelResponseTool(BaseTool):
    """Carries a structured answer, since few providers take a response schema beside tools."""

    NAME = "set_model_response"
    is_control = True

    def __init__(self, schema: Any) -> None:
        description = "Gives your final answer. Call it last, in place of a reply in text."
        super().__init__(name=self.NAME, description=description)
        self._adapter: TypeAdapter[Any] = TypeAdapter(schema)
        self._schema = self._adapter.json_schema()
        # Arguments are always an object, so any other answer travels inside one.
        self._wrapped = self._schema.get("type") != "object"

    def _get_declaration(self) -> FunctionDeclaration:
        schema = dict(self._schema)
        if self._wrapped:
            definitions = schema.pop("$defs", {})
            schema = {"type": "object", "properties": {"result": schema}, "required": ["result"]}
            schema["$defs"] = definitions
        declaration = super()._get_declaration()
        declaration.parameters_json_schema = schema
        return declaration

    async def run_async(self, *, args: dict[str, Any], tool_context: Context) -> Any:
        try:
            answer = self._adapter.validate_python(args.get("result") if self._wrapped else args)
        except ValidationError as error:
            raise invalid_arguments(self.name, error) from error
        return self._adapter.dump_python(answer, mode="json", exclude_none=True, by_alias=True)
