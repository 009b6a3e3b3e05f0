"""The parts from which a file's schema is built."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from .readable_yaml import HINT, typed

_VERSION = 1


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


OneOrMany = BeforeValidator(_as_list)
"""People leave a key with nothing after it, or write one item without its dash."""

Keyword = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)

NotBlank = Annotated[str, Field(pattern=r"\S")]

Data = Annotated[dict[str, Any], BeforeValidator(lambda value: typed(value or {}))]
"""Values that have no schema, such as state or a tool's arguments."""


class Section(BaseModel):
    """A mapping in a file. A misspelt key is refused, with the keys that would do."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _read(cls, data: Any) -> Any:
        return data if isinstance(data, cls) else cls._fields_in({} if data is None else data)

    @classmethod
    def _fields_in(cls, data: Any) -> dict[str, Any]:
        known = ", ".join(cls.model_fields)
        if not isinstance(data, dict):
            raise ValueError(f"expected `key: value` lines, with the keys {known}. {HINT}")
        for key in data:
            if key not in cls.model_fields:
                message = "unknown key '{key}'; the keys are {known}"
                raise PydanticCustomError("unknown_key", message, {"known": known, "key": key})
        return data


def check_version(given: Any) -> int:
    version = typed(given)
    if isinstance(version, int | float) and version > _VERSION:
        raise ValueError(f"version {version} needs a newer Turnscope than this one")
    if version not in (_VERSION, str(_VERSION)):
        raise ValueError(f"expected `version: {_VERSION}`")
    return _VERSION


class Versioned(Section):
    version: int = _VERSION

    @classmethod
    def _fields_in(cls, data: Any) -> dict[str, Any]:
        """The version comes first: a newer file would fail the other checks confusingly."""
        if isinstance(data, dict) and "version" in data:
            check_version(data["version"])
        return super()._fields_in(data)
