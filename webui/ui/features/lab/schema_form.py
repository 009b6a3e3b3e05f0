"""A form for the arguments that a JSON schema describes."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from webui.experiments.typed_values import typed_argument
from webui.ui.core import kit
from webui.ui.render.i18n import t

Schema = dict[str, Any]
Reader = Callable[[], list[Any]]
"""Gives one value, or none for what is left blank."""


class SchemaForm:
    """`typed` holds what is in each field, by its dotted path, from one form to the next."""

    def __init__(self, schema: Schema, typed: dict[str, Any], on_enter: Callable[[], Any]) -> None:
        self._definitions: dict[str, Schema] = schema.get("$defs", {})
        self._typed = typed
        self._on_enter = on_enter
        with kit.box("lab-fields"):
            self.read = self._fields(schema, "", within=())

    def _fields(
        self, schema: Schema, prefix: str, within: tuple[Schema, ...]
    ) -> Callable[[], dict[str, Any]]:
        readers = {
            name: self._parameter(
                f"{prefix}{name}", self._resolve(each), name in schema.get("required", ()), within
            )
            for name, each in schema.get("properties", {}).items()
        }
        return lambda: {name: value for name, read in readers.items() for value in read()}

    def _parameter(
        self, path: str, schema: Schema, required: bool, within: tuple[Schema, ...]
    ) -> Reader:
        name = path.rpartition(".")[2]
        label = name if required else t("lab.optional", name=name)
        properties = schema.get("properties")
        # A model that holds its own kind would have no end, so the inner one is typed as JSON.
        if properties and properties not in within:
            with kit.box("lab-fields", "fieldset"):
                with ui.element("legend"):
                    ui.label(label)
                read = self._fields(schema, f"{path}.", (*within, properties))
            return lambda: [value] if (value := read()) or (required and not within) else []
        control, read_one = _field(path, label, schema)
        control.value = self._typed.get(path, control.value)
        control.on_value_change(lambda event: self._typed.update({path: event.value}))
        if isinstance(control, ui.input) and not isinstance(control, ui.textarea):
            kit.on_enter(control, self._on_enter)
        return read_one

    def _resolve(self, parameter: Any) -> Schema:
        """Sees through `X | None` and through references to the schema's definitions."""
        if not isinstance(parameter, dict):
            return {}
        options = [each for each in parameter.get("anyOf", ()) if each != {"type": "null"}]
        schema = parameter | (options[0] if len(options) == 1 else {})
        return self._definitions.get(str(schema.get("$ref")).rpartition("/")[2], {}) | schema


def _field(path: str, label: str, schema: Schema) -> tuple[ui.input | ui.select, Reader]:
    testid, kind = f"try-arg-{path}", schema.get("type")
    if choices := schema.get("enum") or ([True, False] if kind == "boolean" else None):
        options = {
            i: each if isinstance(each, str) else str(each).lower()
            for i, each in enumerate(choices)
        }
        select = kit.select(label, options, testid=testid).props("clearable")
        return select, lambda: [] if select.value is None else [choices[select.value]]
    example = {"array": "[…]", "object": "{…}"}.get(str(kind), kind or "")
    default = schema.get("default")
    text = kit.field(
        label,
        multiline=kind in ("array", "object"),
        placeholder=str(schema.get("description") or (example if default is None else default)),
        testid=testid,
    )
    return text, lambda: [typed_argument(text.value, path, kind)] if text.value else []
