"""A function's parameters, as a schema for the model and as a check of what the model sends."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from webui.base.errors import ToolError

from ..context import Context
from .annotations import Unresolved, is_context, read_signature


class _SchemaWithoutTitles(GenerateJsonSchema):
    """A title only repeats the parameter's name, at a cost in tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class ToolSignature:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, function
        signature = read_signature(function)
        self._parameters = {
            each.name: each
            for each in signature.parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        self.context_parameter = next(filter(self._is_context, self._parameters), None)
        self.returns_none = signature.return_annotation is type(None)
        try:
            self._model = self._build_model()
            self.json_schema = self._model.model_json_schema(schema_generator=_SchemaWithoutTitles)
        except (NameError, PydanticUserError) as error:
            raise TypeError(
                f"The parameters of the tool {name} cannot be described to a model: {error}\n"
                "Annotate them with JSON types or pydantic models that its module defines or "
                "imports at run time."
            ) from error
        del self.json_schema["title"]

    def _is_context(self, name: str) -> bool:
        return name == "tool_context" or is_context(self._parameters[name].annotation)

    def _build_model(self) -> type[BaseModel]:
        # Aliases, so that a parameter may have a name that pydantic reserves, such as `json`.
        fields: dict[str, Any] = {
            f"field_{name}": (
                _type_of(parameter),
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for name, parameter in self._parameters.items()
            if name != self.context_parameter
        }
        config = ConfigDict(
            alias_generator=lambda field: field.removeprefix("field_"), coerce_numbers_to_str=True
        )
        return create_model("Arguments", __config__=config, **fields)

    def bind(self, args: dict[str, Any], context: Context) -> dict[str, Any]:
        """The arguments by name. As in ADK, extra ones are dropped, unless `**kwargs` is there."""
        # People write `limit: int = None`, and models then send null.
        optional = {name for name, each in self._parameters.items() if each.default is None}
        given = {k: v for k, v in args.items() if v is not None or k not in optional}
        try:
            checked = self._model.model_validate(given)
        except ValidationError as error:
            raise invalid_arguments(self._name, error) from error
        keywords = {name.removeprefix("field_"): value for name, value in checked}
        if self.context_parameter:
            keywords[self.context_parameter] = context
        if self._takes_any:
            fixed = self._function.keywords if isinstance(self._function, partial) else {}
            keywords = {k: v for k, v in args.items() if k not in fixed} | keywords
        return keywords

    def prepare(self, args: dict[str, Any], context: Context) -> Callable[[], Any]:
        """The call, ready to be made."""
        keywords = self.bind(args, context)
        names = (name for name, p in self._parameters.items() if p.kind is p.POSITIONAL_ONLY)
        positional = [keywords.pop(name) for name in names]
        return partial(self._function, *positional, **keywords)


def _type_of(parameter: inspect.Parameter) -> Any:
    if isinstance(parameter.annotation, Unresolved):
        raise NameError(f"name {parameter.annotation.name!r} is not defined")
    return Any if parameter.annotation is parameter.empty else parameter.annotation


def invalid_arguments(tool_name: str, error: ValidationError) -> ToolError:
    problems = "; ".join(
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
    )
    return ToolError(f"Invalid arguments for {tool_name}. {problems}.")
