"""Changes a value or a list in a file that a person wrote, and keeps their comments and layout."""

import json
import textwrap
from collections.abc import Collection
from typing import Any

import yaml

from .readable_yaml import Place, dump_yaml


def with_value(text: str, place: Place, value: Any) -> str:
    """`place` ends with a key that the file has. The value is written on one line."""
    node: Any = yaml.compose(text, Loader=yaml.BaseLoader)
    for step in place:
        if isinstance(step, str):
            key, node = next(pair for pair in node.value if pair[0].value == step)
        elif isinstance(node, yaml.SequenceNode):  # A lone item may lack its dash.
            node = node.value[step]
    end = len(text[: _end_of(node)].rstrip())
    return f"{text[: key.end_mark.index]}: {json.dumps(value, ensure_ascii=False)}{text[end:]}"


def with_items(text: str, key: str, *, first: list[Any], drop: Collection[int] = ()) -> str:
    """Puts items at the start of the top-level list `key`, and drops those at the given places."""
    text = text.rstrip() + "\n" if text.strip() else ""
    root: Any = yaml.compose(text, Loader=yaml.BaseLoader)
    pairs = {name.value: (name, node) for name, node in (root.value if root else ())}
    if key not in pairs:
        return text + dump_yaml({key: first}) if first else text
    name, node = pairs[key]
    lines = text.split("\n")
    if getattr(node, "flow_style", True):  # The list is written in brackets, or is missing.
        items = node.value if isinstance(node, yaml.SequenceNode) else [node] if node.value else []
        written = [text[each.start_mark.index : each.end_mark.index] for each in items]
        listed = "".join(f"\n  - {each}" for at, each in enumerate(written) if at not in drop)
        added = textwrap.indent(f"\n{dump_yaml(first)}".rstrip(), "  ") if first else ""
        return f"{text[: name.end_mark.index]}:{added}{listed}{text[_end_of(node) :]}"
    start, column = node.start_mark.line, node.start_mark.column
    if isinstance(node, yaml.MappingNode):  # A lone item gets its dash first.
        lines[start] = f"{lines[start][:column]}- {lines[start][column:]}"
        rest = slice(start + 1, _last_line(text, node) + 1)
        lines[rest] = [f"  {line}" for line in lines[rest]]
        return with_items("\n".join(lines), key, first=first, drop=drop)
    indent = " " * (len(lines[start]) - len(lines[start].lstrip()))
    for at in sorted(drop, reverse=True):
        item = node.value[at]
        span = slice(item.start_mark.line, _last_line(text, item) + 1)
        lines[span] = [line for line in lines[span] if line.lstrip().startswith("#")]
    if first:
        lines.insert(name.start_mark.line + 1, textwrap.indent(dump_yaml(first), indent).rstrip())
    return "\n".join(lines)


def _last_line(text: str, node: yaml.Node) -> int:
    return text[: _end_of(node)].rstrip().count("\n")


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)
