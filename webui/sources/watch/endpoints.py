"""Where a fork may ask again, and with which key. No key is stored, so one has to be at hand."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from webui.base.errors import SettingsError
from webui.base.network import is_local
from webui.hosting.settings.env_file import read_env_file
from webui.runtime.models.settings import ModelSettings
from webui.runtime.models.values import read_number

from .exchange import Exchange
from .proxy import Request

_ANTHROPIC = "https://api.anthropic.com"
_ANTHROPIC_VERSION = b"2023-06-01"


class Endpoints:
    def __init__(self, folder: Path, shell: Mapping[str, str]) -> None:
        self._folder = folder
        self._shell = shell
        self._seen: dict[tuple[str | None, str], Request] = {}
        """The address and headers that the program used, for as long as this process lives."""
        self.demo_url: str | None = None
        """When set, it takes every call: its port is another at each start."""

    def remember(self, exchange: Exchange) -> None:
        place = exchange.call.base_url, exchange.dialect.route
        if exchange.call.origin != "replayed":
            self._seen[place] = replace(exchange.request, body=b"")

    def rpm(self) -> float | None:
        given = (read_env_file(self._folder / ".env") | dict(self._shell)).get("LLM_RPM")
        return read_number("LLM_RPM", given, example="3", zero=True)

    def request_to(self, base_url: str, route: str) -> Request:
        base_url = self.demo_url or base_url
        if seen := self._seen.get((base_url, route)):
            return seen
        variables = read_env_file(self._folder / ".env") | dict(self._shell)
        headers = [(b"content-type", b"application/json")]
        if route == "/messages":
            own_url = (variables.get("ANTHROPIC_BASE_URL") or _ANTHROPIC).rstrip("/")
            key = variables.get("ANTHROPIC_API_KEY") if base_url == f"{own_url}/v1" else None
            headers += [(b"anthropic-version", _ANTHROPIC_VERSION)]
            headers += [(b"x-api-key", key.encode())] if key else []
        else:
            key = ModelSettings.from_env(variables).key_for(base_url)
            headers += [(b"authorization", f"Bearer {key}".encode())] if key else []
        if not (key or is_local(base_url)):
            raise SettingsError(
                f"No key is at hand for {base_url}: a watched program's key is never stored.",
                remedy="Run the program again first, or set LLM_BASE_URL and LLM_API_KEY in .env.",
                case="watched_key",
            )
        return Request("POST", base_url + route, headers, b"")
