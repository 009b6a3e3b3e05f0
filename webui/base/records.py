"""The two pydantic bases of the runtime: stored data, and options that users set."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from .lacking import RUN_UNCHANGED


class Record(BaseModel):
    """Data that is stored and sent. Its JSON is camelCase, and both spellings parse."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )

    def to_json(self) -> dict[str, Any]:
        """The form that the HTTP API and exports use: camelCase, with nulls left out."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Options(BaseModel):
    """Settings written by a user. One that we lack is refused by name, never ignored."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            unknown = [name for name in data if name not in cls.model_fields]
            if unknown:
                raise ValueError(
                    f"{cls.__name__} has no option {', '.join(map(repr, unknown))}. "
                    f"It takes: {', '.join(cls.model_fields)}. {RUN_UNCHANGED}"
                )
        return data
