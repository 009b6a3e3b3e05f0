"""Changes one value in a file that a person wrote, and leaves their comments and layout alone."""

import json
from typing import Any

import yaml

from .readable_yaml import Place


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


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)
