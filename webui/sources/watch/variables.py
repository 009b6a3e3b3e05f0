"""The environment that leads a program's calls to the proxy."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from webui.base.errors import SettingsError
from webui.hosting.settings.env_file import read_env_file

from .hook_server import HookServer
from .proxy import Proxy
from .routes import ROUTES, provider_prefixes

_HOOK_FOLDER = Path(__file__).with_name("hook")

_ADDRESSES = {
    "OPENAI_BASE_URL": ("OPENAI_API_KEY", "https://api.openai.com/v1"),
    "OPENAI_API_BASE": ("OPENAI_API_KEY", None),
    "ANTHROPIC_BASE_URL": ("ANTHROPIC_API_KEY", "https://api.anthropic.com"),
    "LLM_BASE_URL": ("LLM_API_KEY", None),
    "GOOGLE_GEMINI_BASE_URL": ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com"),
}
"""Each variable, with that of its key, and the address that clients use when it is not set."""


def upstreams(folder: Path, shell: Mapping[str, str], *, always: bool = False) -> dict[str, str]:
    """Where the program would send its calls without us, by the variable that says so.

    A variable that we set keeps a `.env` from setting it, so the file's address counts too. Where
    it is unclear which address the program's key is for, the variable is left alone: a key must
    never reach another provider through us. With `always`, the usual address is taken then.
    """
    try:
        written = read_env_file(folder / ".env")
    except SettingsError:  # It is the program's file, and the program's to complain of.
        written = dict.fromkeys(_ADDRESSES, "unknown")
    found = {}
    for name, (key, usual) in _ADDRESSES.items():
        siblings = [each for each, (its_key, _) in _ADDRESSES.items() if its_key == key]
        is_moved = any(shell.get(each) or written.get(each) for each in siblings)
        has_usual_key = (shell.get(key) or written.get(key)) and not is_moved
        url = shell.get(name) or (None if shell.get(key) else written.get(name))
        if url and url.startswith(("http://", "https://")):
            found[name] = url
        elif usual and (always or has_usual_key):
            found[name] = usual
    return found


def environment(
    proxy: Proxy, hook: HookServer, shell: Mapping[str, str], terminals: list[int], *, offline: bool
) -> dict[str, str]:
    """In a Python program the start-up hook takes over, and puts the variables back."""
    ours = proxy.base_urls
    if any(name.lower() in ("http_proxy", "all_proxy") for name in shell):
        for name in ("NO_PROXY", "no_proxy"):
            exempt = shell.get(name) or shell.get(name.swapcase())
            ours[name] = ",".join(filter(None, [exempt, "127.0.0.1"]))
    undo = {name: (value, shell.get(name)) for name, value in ours.items()}
    if offline:  # Clients refuse to start without a key.
        ours |= {key: "none" for key, _ in _ADDRESSES.values() if not shell.get(key)}
    keys = {name: key for name, (key, _) in _ADDRESSES.items()}
    usual = [url for _, url in _ADDRESSES.values() if url]
    settings = {
        "address": proxy.address,
        "port": hook.port,
        "token": hook.token,
        "offline": offline,
        "routes": ROUTES,
        "providers": provider_prefixes([*usual, *proxy.upstreams.values()]),
        "variables": undo,
        "keys": keys,
        "terminals": [os.fstat(each).st_ino for each in terminals],
    }
    return {
        **shell,
        **ours,
        "TURNSCOPE_WATCH": json.dumps(settings),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_HOOK_FOLDER), shell.get("PYTHONPATH")])),
    }
