"""YAML that means what it seems to mean.

Plain YAML reads `21:40` as 1300, `no` as false and `14.50` as 14.5. Here every value is text,
until a schema says otherwise. Where there is none, `typed` reads numbers and `true` as JSON does.
"""

import json
import re
from typing import Any

import yaml

Place = tuple[str | int, ...]

HINT = (
    "Indent with spaces, follow each key with `: ` (not a full-width colon), "
    "and put quotes around text that holds a colon or a bracket"
)

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$")
_WORDS = {"true": True, "false": False, "null": None}
_LOOKALIKE = re.compile("^[- ]*[a-z_]+(：|:[\xa0\u3000])", re.MULTILINE)
"""What a Chinese keyboard types, or a web page gives, in place of `: `."""
_CUT_SHORT = {
    re.compile(r"[ \t]+#[^\s#]"): "`#` starts a comment",
    re.compile(r"(?<=\d),\d{3}(?!\d)"): "`,` starts the next item",
}
"""Where YAML would silently end `Order #1042` or `[2,400]` too early."""
_MAX_VALUES = 1_000_000
"""Aliases can make a few lines stand for any number of values."""


class YamlError(ValueError):
    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class _Unquoted(str):
    __slots__ = ()


def typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [typed(each) for each in value]
    if not isinstance(value, _Unquoted):
        return value
    return json.loads(value) if _NUMBER.match(value) else _WORDS.get(value.lower(), str(value))


class Document:
    """The data of a file, and the line of each value."""

    def __init__(self, text: str) -> None:
        self._lines: dict[Place, int] = {}
        # YAML refuses a tab at the end of a line.
        self._text = text = re.sub(r"(?m)(?<!\t)\t+$", "", text)
        try:
            root = yaml.compose(text, Loader=yaml.BaseLoader)
            self.data = self._read(root, ()) if root else None
        except yaml.MarkedYAMLError as error:
            raise _explained(error, text) from error
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise YamlError("a control character. Save the file as UTF-8", line) from error
        except RecursionError as error:
            raise YamlError("the values are nested too deeply") from error

    def line_of(self, place: Place) -> int | None:
        """The line of the value, or of the nearest one around it."""
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place)

    def _read(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MAX_VALUES:
            raise YamlError(f"it holds more than {_MAX_VALUES:,} values")
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._read(each, (*place, index)) for index, each in enumerate(node.value)]
        if getattr(node, "style", None):
            return node.value
        for pattern, meaning in _CUT_SHORT.items():
            if pattern.match(self._text, node.end_mark.index):
                problem = f"{meaning} here. Put quotes around the text, or a space after the sign"
                raise YamlError(problem, node.end_mark.line + 1)
        return _Unquoted(node.value) if node.value else None

    def _read_mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError("put quotes around text that holds braces", line)
            if key.value in mapping:
                raise YamlError(f"`{key.value}` is given twice", line)
            self._lines[*place, key.value] = line
            mapping[key.value] = self._read(value, (*place, key.value))
        return mapping


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    # An open quote or bracket is only noticed at the end of the file.
    mark = error.context_mark if "stream" in str(error.problem) else error.problem_mark
    line = mark.line + 1 if mark else None
    hint = HINT
    if odd := _LOOKALIKE.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        hint = f"YAML needs a plain colon and space after a name, not {odd[1]!r}"
    return YamlError(f"{error.problem}. {hint}", line)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None
        if re.search("[\x85\u2028\u2029]", data):  # YAML takes these for line ends.
            style = '"'
        elif "\n" in data:
            style = "|"
        elif _NUMBER.match(data) or data.lower() in _WORDS:
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)
