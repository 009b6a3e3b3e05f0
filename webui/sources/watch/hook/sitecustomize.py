"""Sends a watched Python program's model calls through Turnscope's proxy.

Python imports this file at start-up, because its folder is put on PYTHONPATH. It runs in the
user's own environment, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import copy
import functools
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from weakref import WeakKeyDictionary

_ROUTES = ("/chat/completions", "/responses", "/v1/messages")
_CERT_NONE = 0
_SETTINGS = json.loads(os.environ.get("TURNSCOPE_WATCH") or "{}")
_AT_START: dict[str, str | None] = {}
"""The program's keys by their variables, and its folder by a dot."""
_LOADED: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()
"""By SSL context."""
_PLACE_OF_CWD = 9
"""Among the arguments of `Popen`."""


def _detour(
    method: str, url: str, via: str | None = None, verify: Any = True, cert: Any = None
) -> tuple[str, dict[str, str]] | None:
    """For a model call: the address to use in its place, and headers that say how it is to go.

    `verify` is False, a file of certificates or an SSL context, as the libraries take it.
    `cert` is a client certificate's file, or that and its key's.
    """
    parts = urlsplit(url)
    if method.upper() != "POST" or not parts.path.rstrip("/").endswith(_ROUTES):
        return None
    if url.startswith(_SETTINGS["address"]):
        return None
    from urllib.request import getproxies, proxy_bypass

    headers = {"x-turnscope-origin": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"}
    proxies = getproxies()
    usual = proxies.get(parts.scheme) or proxies.get("all")
    if via := usual if usual and not proxy_bypass(parts.hostname or "") else via:
        headers["x-turnscope-via"] = via
    loaded = _LOADED.get(getattr(verify, "_ctx", verify), {}) if hasattr(verify, "wrap_bio") else {}
    if parts.scheme == "https":
        if cert := cert or loaded.get("cert"):
            files = cert if isinstance(cert, (tuple, list)) else [cert]
            headers["x-turnscope-identity"] = " ".join(_quoted(each) for each in files if each)
        # truststore wraps a context, and trusts the system's authorities besides.
        bundles = [] if hasattr(verify, "_ctx") else loaded.get("bundles", [])
        is_one_file = len(bundles) == 1 and bundles[0] and Path(bundles[0]).is_file()
        if is_one_file and verify.verify_mode != _CERT_NONE:
            verify = bundles[0]
    if verify is False or getattr(verify, "verify_mode", None) == _CERT_NONE:
        headers["x-turnscope-trust"] = "anyone"
    elif bundle := verify if isinstance(verify, str) else os.environ.get("SSL_CERT_FILE"):
        headers["x-turnscope-trust"] = _quoted(bundle)
    query = f"?{parts.query}" if parts.query else ""
    return f"{_SETTINGS['address']}/hook{parts.path}{query}", headers


def _quoted(path: Any) -> str:
    return quote(_absolute(path))


def _absolute(path: Any) -> str:
    return str(Path(os.fsdecode(path)).absolute())


def _patch_ssl(ssl: Any) -> None:
    """A context does not say which files it has loaded, and the proxy needs the same ones."""

    def note_cert(loaded: Any, certfile: Any, keyfile: Any = None, password: Any = None) -> None:
        loaded["cert"] = [_absolute(each) for each in (certfile, keyfile) if each]

    def note_bundle(
        loaded: Any, cafile: Any = None, capath: Any = None, cadata: Any = None
    ) -> None:
        is_file = cafile and not (capath or cadata)
        loaded.setdefault("bundles", []).append(_absolute(cafile) if is_file else None)

    def noting(original: Any, note: Any) -> Any:
        @functools.wraps(original)
        def load(self: Any, *args: Any, **options: Any) -> None:
            original(self, *args, **options)
            note(_LOADED.setdefault(self, {}), *args, **options)

        return load

    context = ssl.SSLContext
    context.load_cert_chain = noting(context.load_cert_chain, note_cert)
    context.load_verify_locations = noting(context.load_verify_locations, note_bundle)
    context.set_default_verify_paths = noting(context.set_default_verify_paths, note_bundle)


def _patch_httpx(httpx: Any) -> None:
    def rerouted(transport: Any, request: Any) -> tuple[Any, Any]:
        pool = getattr(getattr(transport, "_pool", None), "__dict__", {})
        proxy = pool.get("_proxy_url") and bytes(pool["_proxy_url"]).decode()
        detour = _detour(request.method, str(request.url), proxy, pool.get("_ssl_context"))
        if detour is None or pool.get("_uds"):
            return transport, request
        kept = {name: getattr(request, name) for name in ("headers", "stream", "extensions")}
        request = httpx.Request("POST", detour[0], **kept)
        request.headers.update(detour[1])
        if proxy:  # It could not reach loopback. With no kept connection, there is none to close.
            limits = httpx.Limits(max_keepalive_connections=0)
            transport = type(transport)(verify=False, limits=limits)
        return transport, request

    send = httpx.HTTPTransport.handle_request
    send_async = httpx.AsyncHTTPTransport.handle_async_request

    @functools.wraps(send)
    def handle_request(self: Any, request: Any) -> Any:
        return send(*rerouted(self, request))

    @functools.wraps(send_async)
    async def handle_async_request(self: Any, request: Any) -> Any:
        return await send_async(*rerouted(self, request))

    httpx.HTTPTransport.handle_request = handle_request
    httpx.AsyncHTTPTransport.handle_async_request = handle_async_request


def _patch_requests(adapters: Any) -> None:
    original = adapters.HTTPAdapter.send

    @functools.wraps(original)
    def send(self: Any, request: Any, *args: Any, **options: Any) -> Any:
        via = adapters.select_proxy(request.url, options.get("proxies"))
        detour = _detour(
            request.method, request.url, via, options.get("verify"), options.get("cert")
        )
        if detour is None:
            return original(self, request, *args, **options)
        moved = request.copy()
        moved.url = detour[0]
        moved.headers.update(detour[1])
        response = original(self, moved, *args, **{**options, "proxies": {}})
        response.request, response.url = request, request.url
        return response

    adapters.HTTPAdapter.send = send


def _patch_urllib(urllib: Any) -> None:
    original = urllib.AbstractHTTPHandler.do_open

    @functools.wraps(original)
    def do_open(self: Any, connection: Any, request: Any, **options: Any) -> Any:
        detour = _detour(request.get_method(), request.full_url, None, options.get("context"))
        if detour is None:
            return original(self, connection, request, **options)
        headers = {**dict(request.header_items()), **detour[1]}
        moved = urllib.Request(detour[0], request.data, headers, method="POST")
        moved.timeout = request.timeout
        response = original(self, urllib.http.client.HTTPConnection, moved)
        response.url = request.full_url
        return response

    urllib.AbstractHTTPHandler.do_open = do_open


def _patch_aiohttp(client: Any) -> None:
    original = client.ClientSession._request

    @functools.wraps(original)
    async def request(self: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        via = options.get("proxy")
        url = str(self._build_url(str_or_url))
        verify = options.get("ssl", True)
        verify = getattr(self.connector, "_ssl", True) if verify in (True, None) else verify
        if detour := _detour(method, url, via and str(via), verify):
            str_or_url = detour[0]
            options.update(headers={**dict(options.get("headers") or {}), **detour[1]}, proxy=None)
        return await original(self, method, str_or_url, **options)

    client.ClientSession._request = request


def _changes_for_child(variables: Any, folder: Any = None) -> dict[str, str]:
    """A child may not be Python, so its base URLs lead to the proxy again."""
    address, undo = _SETTINGS["address"], {}
    for name, key in _SETTINGS["keys"].items():
        theirs = variables.get(name)
        if plain := re.fullmatch(r"(https?://[^/?#@]+)(/[^?#]*)?", theirs or ""):
            if not theirs.startswith(address):
                undo[name] = f"{address}/hook-{plain[1].encode().hex()}{plain[2] or ''}", theirs
        elif theirs is None and name in _SETTINGS["variables"]:
            # With another key, or another folder's `.env`, it may mean another provider.
            ours, given = _SETTINGS["variables"][name]
            is_here = _place(folder) == _AT_START["."]
            if given is None and is_here and _is_known_key(key, variables.get(key)):
                undo[name] = ours, None
    changes = {name: ours for name, (ours, _) in undo.items()}
    if undo and "TURNSCOPE_WATCH" in variables:
        changes["TURNSCOPE_WATCH"] = json.dumps({**_SETTINGS, "variables": undo})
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


def _patch_subprocess(subprocess: Any) -> None:
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(self: Any, *args: Any, **options: Any) -> None:
        if len(args) <= _PLACE_OF_CWD:
            variables = os.environ if options.get("env") is None else options["env"]
            if changes := _changes_for_child(variables, options.get("cwd")):
                options["env"] = {**variables, **changes}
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


_PATCHES = {
    "os": _patch_os,
    "ssl": _patch_ssl,
    "subprocess": _patch_subprocess,
    "httpx": _patch_httpx,
    "httpx2": _patch_httpx,
    "requests.adapters": _patch_requests,
    "urllib.request": _patch_urllib,
    "aiohttp.client": _patch_aiohttp,
}


def _patch(module: Any) -> None:
    try:
        _PATCHES[module.__name__](module)
    except AttributeError as error:
        print(f"turnscope: calls through {module.__name__} are not seen: {error}", file=sys.stderr)


class _PatchOnImport:
    """Patches each HTTP library as the program imports it, and imports none itself."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _PATCHES:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec and spec.loader:
            spec.loader = loader = copy.copy(spec.loader)
            execute = loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                _patch(module)

            loader.exec_module = execute_and_patch
        return spec


def _restore_variables() -> None:
    """Ours would keep `load_dotenv()` from setting the program's own, and misdirect its key."""
    for name, (ours, theirs) in _SETTINGS["variables"].items():
        if os.environ.get(name) == ours and theirs is None:
            del os.environ[name]
        elif os.environ.get(name) == ours:
            os.environ[name] = theirs


def _run_the_hidden_sitecustomize() -> None:
    here = Path(__file__).parent
    sys.path[:] = [each for each in sys.path if Path(each) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if _SETTINGS:
        _restore_variables()
        _AT_START.update({key: os.environ.get(key) for key in _SETTINGS["keys"].values()})
        _AT_START["."] = _place()
        for _name in _PATCHES.keys() & sys.modules.keys():
            _patch(sys.modules[_name])
        sys.meta_path.insert(0, _PatchOnImport())
    _run_the_hidden_sitecustomize()
