"""Compares what a release stored with what is read back today."""

import json
from pathlib import Path

STORED = Path(__file__).with_name("stored")
SESSIONS = ("original", "faulty-fork", "fork")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def released_export(session_id):
    """Without `version`, which a later export may raise."""
    export = read_json(STORED / f"exports/{session_id}.json")
    del export["version"]
    return export


def lost(released, now, path="$"):
    """The places where `now` lacks or changes a value of `released`. It may have more keys."""
    if isinstance(released, dict) and isinstance(now, dict):
        places = [(value, now.get(key), f"{path}.{key}") for key, value in released.items()]
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        places = [(value, now[at], f"{path}[{at}]") for at, value in enumerate(released)]
    else:
        return [] if released == now else [f"{path} was {released!r:.200}, is {now!r:.200}"]
    return [loss for place in places for loss in lost(*place)]
