"""Checks the values that pass between nodes."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from webui.base.errors import WorkflowError

from ..agents.reasoning.reply_text import unfenced
from ..types import Content


def conform(value: Any, schema: Any, what: str) -> Any:
    """The value as the type `schema`. A message may stand for its text, and text for its JSON."""
    if schema is None:
        return value
    if isinstance(schema, dict):
        raise WorkflowError(
            f"{what} has a dict for a schema.", remedy="Give a type, such as a pydantic model."
        )
    # Wrapped, because a model on its own refuses to take a config.
    adapter: TypeAdapter[Any] = TypeAdapter(
        tuple[schema], config=ConfigDict(arbitrary_types_allowed=True)
    )
    text = value.text if isinstance(value, Content) else value
    readings: list[Callable[[], Any]] = [lambda: adapter.validate_python((value,))]
    if isinstance(text, str):
        readings.append(lambda: adapter.validate_python((text,)))
        readings.append(lambda: adapter.validate_json(f"[{unfenced(text.strip())}]"))
    failures = []
    for read in readings:
        try:
            return read()[0]
        except ValidationError as error:
            failures.append(error)
    # Of text that is not JSON at all, the reading as text says more.
    failure = failures[1] if failures[-1].errors()[0]["type"] == "json_invalid" else failures[-1]
    problems = "; ".join(
        ": ".join([*map(str, each["loc"][1:]), each["msg"]]) for each in failure.errors()
    )
    raise WorkflowError(f"{what} does not fit its type. {problems}. It was: {text!r:.300}")


def as_data(value: Any) -> Any:
    """A pydantic model travels as a dict, which is how the log gives it back after a pause."""
    is_model = isinstance(value, BaseModel) and not isinstance(value, Content)
    return value.model_dump(mode="json") if is_model else value
