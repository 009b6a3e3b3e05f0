"""Reads JSON that another program wrote, and names the place of whatever is wrong with it."""

import json
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from .errors import TurnscopeError
from .limits import MAX_VALUE_DEPTH
from .plain import plain_text

Model = TypeVar("Model", bound=BaseModel)
Place = Sequence[str | int]

_MAX_DEPTH = MAX_VALUE_DEPTH + 16
"""The deepest value, plus the event and the file around it."""

_SHOWN_STEPS = 10


class BadJsonError(TurnscopeError, ValueError):
    def __init__(self, problem: str, place: Place = ()) -> None:
        super().__init__(f"{path_of(place)}: {problem}." if place else f"{problem}.")
        self.problem = problem
        self.place = tuple(place)

    def inside(self, *outer: str | int) -> "BadJsonError":
        return BadJsonError(self.problem, (*outer, *self.place))


def path_of(place: Place) -> str:
    """Such as `events[3].content`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in place)
    path = "".join(list(steps)[:_SHOWN_STEPS]).removeprefix(".")
    return plain_text(path) + ("…" if len(place) > _SHOWN_STEPS else "")


def load(data: bytes) -> Any:
    """The parsed value, which the database is sure to take and to give back."""
    try:
        value = json.loads(data, parse_constant=str)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadJsonError(f"Not valid JSON, at {where} ({error.msg})") from error
    except UnicodeDecodeError as error:
        raise BadJsonError(f"Not UTF-8 text, at byte {error.start}") from error
    except ValueError as error:
        raise BadJsonError("A number has too many digits") from error
    except RecursionError as error:
        raise BadJsonError(f"Nested more than {_MAX_DEPTH} levels deep") from error
    _check(value, 0)
    return value


def validate(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        raise BadJsonError(first["msg"], first["loc"]) from error


def validate_known(model: type[Model], data: Any) -> tuple[Model, dict[str, Any]]:
    """Also returns, by path, the fields and enum values that we do not know, taken out of `data`.

    A null counts as a field left out.
    """
    unknown: dict[str, Any] = {}
    try:
        return model.model_validate(data), unknown
    except ValidationError as error:
        for each in error.errors(include_url=False):
            if each["type"] in ("extra_forbidden", "enum") or each["input"] is None:
                value = _take(data, each["loc"])
                if value is not None:
                    unknown[path_of(each["loc"])] = value
    return validate(model, data), unknown


def _take(data: Any, place: Place) -> Any:
    # A place inside a union has steps that the data lacks; the second validation reports it.
    for step in place[:-1]:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int):
            data = data[step]
    return data.pop(place[-1], None) if place and isinstance(data, dict) else None


def _check(value: Any, depth: int) -> None:
    if isinstance(value, str):
        if plain_text(value) != value:
            raise BadJsonError("The text holds half of a surrogate pair")
    elif isinstance(value, int | float) and abs(value) > sys.float_info.max:
        raise BadJsonError("The number is too large")
    elif isinstance(value, dict | list):
        if depth >= _MAX_DEPTH:
            raise BadJsonError(f"Nested more than {_MAX_DEPTH} levels deep")
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            try:
                _check(step, depth)
                _check(each, depth + 1)
            except BadJsonError as error:
                raise error.inside(step) from None
