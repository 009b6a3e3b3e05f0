"""Where a fork may ask again, and with which key. No key is stored, so one has to be at hand."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from webui.base.errors import SettingsError
from webui.base.network import is_local
from webui.dialects import Dialect
from webui.hosting.settings.env_file import read_env_file
from webui.log import ModelCall
from webui.runtime.models.settings import ModelSettings
from webui.runtime.models.values import read_number

from .calls import Call
from .messages import Request, encode_headers

_OWN_ADDRESSES = {
    "messages": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
}
"""The base URL variable and the default address of each dialect that has its own key."""
_OF_ONE_BODY = {b"content-length", b"content-encoding", b"transfer-encoding", b"host"}


class Endpoints:
    def __init__(self, folder: Path, shell: Mapping[str, str]) -> None:
        self._folder = folder
        self._shell = shell
        self._seen: dict[tuple[str | None, str], Request] = {}
        """The address and headers that the program used, for as long as this process lives."""
        self.demo_url: str | None = None
        """The demo provider's address replaces the recorded one, since its port changes."""

    def remember(self, call: Call) -> None:
        if call.dialect and call.record.origin != "replayed":
            headers = [each for each in call.request.headers if each[0].lower() not in _OF_ONE_BODY]
            place = call.dialect.base_url(call.url), call.dialect.name
            self._seen[place] = Request("POST", call.request.url, headers, b"")

    def rpm(self) -> float | None:
        given = (read_env_file(self._folder / ".env") | dict(self._shell)).get("LLM_RPM")
        return read_number("LLM_RPM", given, example="3", zero=True)

    def request_to(self, record: ModelCall, dialect: Dialect) -> Request:
        """The address and headers for asking the model of a recorded call again."""
        base_url = self.demo_url or record.base_url or ""
        if seen := self._seen.get((base_url, dialect.name)):
            return replace(seen, url=dialect.url_with_model(seen.url, record.model))
        variables = read_env_file(self._folder / ".env") | dict(self._shell)
        if dialect.name in _OWN_ADDRESSES:
            name, usual = _OWN_ADDRESSES[dialect.name]
            is_own = base_url.startswith((variables.get(name) or usual).rstrip("/") + "/")
            key = variables.get(dialect.key_variable) if is_own else None
        else:
            key = ModelSettings.from_env(variables).key_for(base_url)
        if not (key or is_local(base_url)):
            raise SettingsError(
                f"No key is at hand for {base_url}: a watched program's key is never stored.",
                remedy="Run the program again first, or set LLM_BASE_URL and LLM_API_KEY in .env.",
                case="watched_key",
            )
        headers = {"content-type": "application/json", **dialect.key_headers(key or "none")}
        return Request("POST", dialect.url(base_url, record.model), encode_headers(headers), b"")
