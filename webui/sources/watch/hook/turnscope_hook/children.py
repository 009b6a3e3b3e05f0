"""Gives the program its own base URLs back, and leads those of its children to the proxy.

A child process may not be Python. Then the variables are the only way to see its calls.
"""

from __future__ import annotations

import functools
import json
import os
import re
from pathlib import Path
from typing import Any

from .link import SETTINGS

_AT_START: dict[str, str | None] = {}
"""The keys that the program started with, by their variables, and its folder under a dot."""
_PLACE_OF_CWD = 9
"""The position of `cwd` among the arguments of `Popen`."""


def restore_variables() -> None:
    """Ours would keep `load_dotenv()` from setting the program's own, and misdirect its key."""
    for name, (ours, theirs) in SETTINGS["variables"].items():
        if os.environ.get(name) == ours and theirs is None:
            del os.environ[name]
        elif os.environ.get(name) == ours:
            os.environ[name] = theirs
    _AT_START.update({key: os.environ.get(key) for key in SETTINGS["keys"].values()})
    _AT_START["."] = _place()


def _changes_for_child(variables: Any, folder: Any = None) -> dict[str, str]:
    """The variables that lead a child's base URLs to the proxy."""
    address, undo = SETTINGS["address"], {}
    for name, key in SETTINGS["keys"].items():
        theirs = variables.get(name)
        if plain := re.fullmatch(r"(https?://[^/?#@]+)(/[^?#]*)?", theirs or ""):
            if not theirs.startswith(address):
                undo[name] = f"{address}/hook-{plain[1].encode().hex()}{plain[2] or ''}", theirs
        elif theirs is None and name in SETTINGS["variables"]:
            # With another key, or another folder's `.env`, it may mean another provider.
            ours, given = SETTINGS["variables"][name]
            is_here = _place(folder) == _AT_START["."]
            if given is None and is_here and _is_known_key(key, variables.get(key)):
                undo[name] = ours, None
    if undo and any(name.lower() in ("http_proxy", "all_proxy") for name in variables):
        for name in ("NO_PROXY", "no_proxy"):  # The program's own proxy could not reach ours.
            exempt = variables.get(name) or variables.get(name.swapcase())
            undo[name] = ",".join(filter(None, [exempt, "127.0.0.1"])), variables.get(name)
    changes = {name: ours for name, (ours, _) in undo.items()}
    if undo and "TURNSCOPE_WATCH" in variables:
        changes["TURNSCOPE_WATCH"] = json.dumps({**SETTINGS, "variables": undo})
    return changes


def _is_known_key(name: str, key: str | None) -> bool:
    """Turnscope chose the address for the key in the shell, or else in the folder's `.env`."""
    if _AT_START[name] or not key:
        return key == _AT_START[name]
    try:
        return os.fsencode(key) in Path(_AT_START["."] or "", ".env").read_bytes()
    except OSError:
        return False


def _place(folder: Any = None) -> str | None:
    try:
        return os.path.realpath(folder or ".")
    except OSError:  # The working folder is gone.
        return None


def _lead_to_proxy(options: dict[str, Any]) -> None:
    variables = os.environ if options.get("env") is None else options["env"]
    if changes := _changes_for_child(variables, options.get("cwd")):
        options["env"] = {**variables, **changes}


def _patch_subprocess(subprocess: Any) -> None:
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(self: Any, *args: Any, **options: Any) -> None:
        if len(args) <= _PLACE_OF_CWD:
            _lead_to_proxy(options)
        original(self, *args, **options)

    subprocess.Popen.__init__ = start


def _patch_os(os: Any) -> None:
    def inheriting(original: Any) -> Any:
        @functools.wraps(original)
        def start(*args: Any, **options: Any) -> Any:
            changes = _changes_for_child(os.environ)
            for name, value in changes.items():
                os.putenv(name, value)  # The program's own `os.environ` does not show it.
            try:
                return original(*args, **options)
            finally:
                for name in changes:
                    if name in os.environ:
                        os.putenv(name, os.environ[name])
                    else:
                        os.unsetenv(name)

        return start

    os.system, os.execv = inheriting(os.system), inheriting(os.execv)


def _patch_uvloop(uvloop: Any) -> None:
    """uvloop starts processes without `Popen`."""

    def leading(original: Any) -> Any:
        def start(self: Any, *args: Any, **options: Any) -> Any:
            _lead_to_proxy(options)
            return original(self, *args, **options)

        return start

    uvloop.Loop.subprocess_exec = leading(uvloop.Loop.subprocess_exec)
    uvloop.Loop.subprocess_shell = leading(uvloop.Loop.subprocess_shell)


PATCHES = {"os": _patch_os, "subprocess": _patch_subprocess, "uvloop": _patch_uvloop}
