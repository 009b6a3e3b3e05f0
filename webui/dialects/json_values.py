"""Small tools for the JSON of requests and replies."""

from typing import Any

Json = dict[str, Any]


def objects(value: Any) -> list[Json]:
    """The objects in a list. Another program's request, or an imported one, may hold anything."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def without(value: Json, *names: str) -> Json:
    return {name: each for name, each in value.items() if name not in names}


def merged(base: Json, extra: Json) -> Json:
    """`base | extra`, at every depth."""
    both = (name for name in extra if isinstance(base.get(name), dict))
    inner = {n: merged(base[n], extra[n]) for n in both if isinstance(extra[n], dict)}
    return base | extra | inner
