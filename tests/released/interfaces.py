"""Describes the commands and the HTTP routes as `interfaces.yaml` holds them.

Each is a list of words. A word in brackets is optional, and `=` marks a flag that takes a value.
At a release, run `python -m tests.released.interfaces`.
"""

import re
from pathlib import Path

import click
import httpx2
import yaml

from tests.support.server import served
from webui.cli import main

SNAPSHOT = Path(__file__).with_name("interfaces.yaml")
HEADER = "# The released commands and routes. [x] is optional; $1 is the first argument.\n"


def read_snapshot():
    return yaml.safe_load(SNAPSHOT.read_text(encoding="utf-8"))


def commands():
    context = click.Context(main)
    named = {f"turnscope {n}": main.get_command(context, n) for n in main.list_commands(context)}
    return {
        name: " ".join(_command_words(command, context))
        for name, command in {"turnscope": main, **named}.items()
    }


def routes(url):
    schema = httpx2.get(f"{url}/openapi.json", trust_env=False).json()
    return {
        f"{method.upper()} {re.sub(r'{[^}]*}', '*', path)}": " ".join(_route_words(route, schema))
        for path, methods in schema["paths"].items()
        for method, route in methods.items()
    }


def losses(released, now):
    """What `now` lacks of `released`, and what it demands that `released` did not."""
    for name, words in released.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        old, new = words.split(), now[name].split()
        taken = {word.strip("[]") for word in new}
        yield from (f"{name} lost {word}" for word in old if word.strip("[]") not in taken)
        yield from (f"{name} now requires {w}" for w in new if w[0] != "[" and w not in old)


def _word(text, required):
    return text if required else f"[{text}]"


def _command_words(command, context):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.get_params(context):
        if each in arguments:
            first, others = f"${arguments.index(each) + 1}", []
        else:
            flags = [*each.opts[::-1], *each.secondary_opts]
            first, *others = [flag if each.is_flag else f"{flag}=" for flag in flags]
        others += [first + choice for choice in getattr(each.type, "choices", ())]
        if each.multiple or each.nargs == -1:
            others.append(f"{first}...")
        yield _word(first, each.required)
        yield from (_word(other, False) for other in others)


def _route_words(route, schema):
    for each in route.get("parameters", ()):
        if each["in"] == "query":
            yield _word(f"?{each['name']}", each.get("required"))
    if body := route.get("requestBody"):
        yield _word("body", body.get("required"))
        shape = body["content"]["application/json"]["schema"]
        for option in shape.get("anyOf", [shape]):
            model = schema["components"]["schemas"].get(option.get("$ref", "").split("/")[-1], {})
            for field in model.get("properties", ()):
                yield _word(f".{field}", field in model.get("required", ()))


if __name__ == "__main__":
    with served("api_server", SNAPSHOT.with_name("stored") / "shop") as server:
        snapshot = {"commands": commands(), "routes": routes(server.url)}
    SNAPSHOT.write_text(HEADER + yaml.dump(snapshot, sort_keys=False, width=100), encoding="utf-8")
