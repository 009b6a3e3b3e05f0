"""Describes Python names as `names.yaml` holds them, and finds what a later version has lost.

At a release, add its new names to `modules` there and run `python -m tests.released.names`.
"""

import ast
import inspect
import pkgutil
import re
from contextlib import suppress
from inspect import Parameter
from pathlib import Path

import yaml
from pydantic import BaseModel

SNAPSHOT = Path(__file__).with_name("names.yaml")
HEADER = (
    "# The released Python names. `x=...` is optional. A class lists only what its bases do not.\n"
)

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_BY_KEYWORD = (Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_THE_REST = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_SPECIAL = re.compile(r"__(init|call|a?enter|a?exit|a?iter|len|contains|[gs]etitem)__")
_FOR_SUBCLASSES = ("_run_async_impl", "_run_impl")


def read_snapshot():
    return yaml.load(SNAPSHOT.read_text(encoding="utf-8"), yaml.CSafeLoader)


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(pkgutil.resolve_name(module), name)


def signature_text(function):
    """As in `async (self, a, *, b=...)`."""
    parameters = [
        each.replace(annotation=each.empty, default=each.empty if _is_bare(each) else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    text = str(inspect.Signature(parameters)).replace("Ellipsis", "...")
    return f"async {text}" if inspect.iscoroutinefunction(function) else text


def narrowings(released, now):
    """The ways in which a call that fitted the signature `released` does not fit `now`."""
    if released.startswith("async") != now.startswith("async"):
        yield "differs in whether it is awaited"
    old, new = _parameters(released), _parameters(now)
    kinds = {each.kind for each in new}
    by_name = {each.name: each for each in new if each.kind in _BY_KEYWORD}
    by_position = dict(enumerate(each for each in new if each.kind in _BY_POSITION))
    always_given = set()
    for position, each in enumerate(old):
        heir = by_position.get(position) if each.kind in _BY_POSITION else by_name.get(each.name)
        if each.kind in _THE_REST:
            kept = each.kind in kinds
        elif heir is None:
            kept = each.kind is each.KEYWORD_ONLY and each.VAR_KEYWORD in kinds
        else:
            kept = each.kind is each.POSITIONAL_ONLY or heir is by_name.get(each.name)
        if not kept:
            yield f"no longer takes `{each}` in that way"
        elif heir and _is_bare(each):
            always_given.add(heir.name)
    for each in new:
        if _is_bare(each) and each.kind not in _THE_REST and each.name not in always_given:
            yield f"now requires `{each.name}`"


def describe_class(cls):
    """Everything public, whether it is the class's own or inherited from another of ours."""
    ours = [each for each in cls.__mro__ if each.__module__.startswith("webui")]
    fields = cls.model_fields if issubclass(cls, BaseModel) else {}
    attributes, methods = set(), {}
    for owner in ours:
        attributes |= {*vars(owner), *inspect.get_annotations(owner), *_assigned_in(owner)}
    for name in sorted(attributes - {"model_config", "model_post_init"}):
        member = inspect.getattr_static(cls, name, None)
        function = getattr(member, "__func__", member)
        is_public = name[0] != "_" or _SPECIAL.fullmatch(name) or name in _FOR_SUBCLASSES
        if is_public and inspect.isfunction(function):
            methods[name] = signature_text(function)
    return {
        "fields": set(fields),
        "required": {name for name, field in fields.items() if field.is_required()},
        "abstract": set(getattr(cls, "__abstractmethods__", ())),
        "attributes": {name for name in attributes if not name.startswith(("_", "model_config"))}
        - {*fields, *methods, "model_post_init"},
        "methods": methods,
    }


def losses(path, objects):
    """What the object at `path` has lost since `objects` described it."""
    released, found = objects[path], resolve(path)
    if isinstance(released, str):
        yield from narrowings(released, signature_text(found))
        return
    for base in released.get("bases", "").split():
        if not issubclass(found, resolve(base)):
            yield f"is no longer a {base}"
    old, new = _with_inherited(path, objects), describe_class(found)
    yield from (f"has no field `{name}`" for name in old["fields"] - new["fields"])
    for name in old["attributes"] - new["attributes"] - new["fields"]:
        if not hasattr(found, name):
            yield f"has no attribute `{name}`"
    for demand in ("required", "abstract"):
        for name in new[demand] - set(released.get(demand, "").split()):
            yield f"`{name}` is now {demand}"
    for name, signature in old["methods"].items():
        if name not in new["methods"]:
            yield f"has no method `{name}`"
        else:
            yield from (f"{name} {each}" for each in narrowings(signature, new["methods"][name]))


def _is_bare(parameter):
    return parameter.default is parameter.empty


def _parameters(text):
    function = eval(f"lambda {text.removeprefix('async ')[1:-1]}: None")
    return list(inspect.signature(function).parameters.values())


def _assigned_in(cls):
    """The attributes that its own `__init__` sets."""
    with suppress(KeyError, OSError):  # It has none, or a generated one.
        source = inspect.getsource(vars(cls)["__init__"])
        for node in ast.walk(ast.parse(f"class _:\n{source}")):
            is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_set and ast.unparse(node.value) == "self":
                yield node.attr


def _with_inherited(path, objects):
    whole = {"fields": set(), "attributes": set(), "methods": {}}
    own = objects.get(path, {})
    inherited = [_with_inherited(base, objects) for base in own.get("bases", "").split()]
    for part in inherited[::-1]:
        for key in whole:
            whole[key] |= part[key]
    whole["fields"] |= set(own.get("fields", "").split())
    whole["attributes"] |= set(own.get("attributes", "").split())
    whole["methods"] |= own.get("methods", {})
    return whole


def _record(modules):
    paths = {}
    for module, names in modules.items():
        for path in (f"{module}.{name}" for name in names.split()):
            if inspect.isclass(found := resolve(path)) or inspect.isfunction(found):
                paths.setdefault(found, path)
    objects = {}
    for found in sorted(paths, key=lambda each: len(getattr(each, "__mro__", ()))):
        path = paths[found]
        if inspect.isfunction(found):
            objects[path] = signature_text(found)
            continue
        known = [each for each in found.__mro__[1:-1] if each in paths or _is_builtin(each)]
        bases = [a for a in known if not any(b is not a and issubclass(b, a) for b in known)]
        names = [paths.get(each, f"builtins.{each.__name__}") for each in bases]
        objects[path] = {"bases": " ".join(names)}
        inherited, whole = _with_inherited(path, objects), describe_class(found)
        methods = dict(sorted(whole.pop("methods").items() - inherited["methods"].items()))
        own = {key: " ".join(sorted(whole[key] - inherited.get(key, set()))) for key in whole}
        described = objects[path] | own | {"methods": methods}
        objects[path] = {key: value for key, value in described.items() if value}
    return dict(sorted(objects.items()))


def _is_builtin(cls):
    return cls.__module__ == "builtins"


if __name__ == "__main__":
    modules = read_snapshot()["modules"]
    snapshot = {"modules": modules, "objects": _record(modules)}
    SNAPSHOT.write_text(HEADER + yaml.dump(snapshot, sort_keys=False, width=100), encoding="utf-8")
