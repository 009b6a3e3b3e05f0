"""Which model to call, where, and with which key."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self

from webui.base.errors import ModelError, ModelNotConfiguredError, SettingsError
from webui.base.keys import remember_key, remember_keys
from webui.dialects.failures import CallFailure, explain

from .providers import GEMINI, OPENAI, PROVIDERS, Provider
from .values import (
    DialectName,
    ReasoningEffort,
    read_choice,
    read_key,
    read_number,
    read_text,
    read_url,
)

DEFAULT_TIMEOUT = 300.0
"""Some reasoning models, and local ones reading a long prompt, are silent for minutes."""

DEFAULT_MAX_RETRIES = 8
"""Their waits add up to 90 seconds, which outlasts a limit on requests a minute."""

_HOW_TO_CONNECT = (
    "Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL_ID in a .env file beside the app, "
    'or use "Connect a model" in the page.'
)


@dataclass(frozen=True)
class Endpoint:
    """Where one call goes."""

    base_url: str
    api_key: str | None = field(repr=False)
    model: str
    scripted: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Extra ones. Like the key, they are never stored."""

    def __post_init__(self) -> None:
        remember_key(self.api_key)

    def explain(self, failure: CallFailure, attempts: int = 1) -> ModelError:
        url = "the demo provider" if self.scripted else self.base_url
        has_key = bool(self.api_key or self.headers)
        return explain(failure, url=url, model=self.model, attempts=attempts, has_key=has_key)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """One app's model settings. docs/models.md describes the variables."""

    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    model: str | None = None
    override: str | None = None
    """A model that takes the place of every agent's own."""
    temperature: float | None = None
    reasoning_effort: ReasoningEffort | None = None
    dialect: DialectName | None = None
    """None for chat completions, until the provider asks for the Responses API."""
    timeout: float = DEFAULT_TIMEOUT
    """How many seconds the provider may be silent."""
    max_retries: int = DEFAULT_MAX_RETRIES
    rpm: float | None = None
    scripted: bool = False
    """True for the demo provider, which then takes every call."""
    provider_variables: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """Keys and addresses of particular providers, such as `GEMINI_API_KEY`."""

    def __post_init__(self) -> None:
        remember_key(self.api_key)

    @classmethod
    def from_env(cls, env: Mapping[str, str | None]) -> Self:
        variables = {
            name: value
            for name in list(env)
            if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))
            and (value := read_text(env.get(name)))
        }
        remember_keys({**env, **variables})
        base_url = _url_from(variables, "LLM_BASE_URL") or _own_url(variables, OPENAI)
        if base_url is None and "OPENAI_API_KEY" in variables:
            base_url, api_key = OPENAI.base_url, None
        else:
            api_key = read_key("LLM_API_KEY", variables.get("LLM_API_KEY"))

        def number(name: str, example: str, *, zero: bool = True) -> float | None:
            return read_number(name, env.get(name), example=example, zero=zero)

        if (retries := number(retries_name := "LLM_MAX_RETRIES", "8")) is None:
            retries = number(retries_name := "OPENAI_MAX_RETRIES", "8")
        if retries is not None and not retries.is_integer():
            raise SettingsError(f"{retries_name} is {retries}.", remedy="Make it whole.")
        return cls(
            base_url=base_url,
            api_key=api_key or (base_url and _own_key(variables, base_url)),
            model=read_text(env.get("LLM_MODEL_ID")),
            temperature=number("LLM_TEMPERATURE", "0.7"),
            reasoning_effort=read_choice(
                "LLM_REASONING_EFFORT", env.get("LLM_REASONING_EFFORT"), ReasoningEffort
            ),
            dialect=read_choice("LLM_DIALECT", env.get("LLM_DIALECT"), DialectName),
            timeout=number("LLM_TIMEOUT", "60", zero=False) or DEFAULT_TIMEOUT,
            max_retries=DEFAULT_MAX_RETRIES if retries is None else int(retries),
            rpm=number("LLM_RPM", "3") or None,
            provider_variables=variables,
        )

    def endpoint_for(
        self, model: str = "", *, base_url: str | None = None, api_key: str | None = None
    ) -> Endpoint:
        """Where a call goes, given what an agent asks for. A key goes only to its own address."""
        if self.override or self.scripted:
            model, base_url, api_key = self.override or "", None, None
        name = model or self.model or ""
        base_url = base_url or self._default_url(name)
        if base_url is None:
            raise ModelNotConfiguredError(self._why_no_address(name), remedy=_HOW_TO_CONNECT)
        if not name:
            raise ModelNotConfiguredError(
                f"No model is chosen at {base_url}: LLM_MODEL_ID is not set.",
                remedy=_HOW_TO_CONNECT,
            )
        return Endpoint(base_url, api_key or self.key_for(base_url), name, self.scripted)

    def key_for(self, base_url: str) -> str | None:
        configured = self.api_key if base_url == self.base_url else None
        return configured or _own_key(self.provider_variables, base_url)

    def url_of(self, provider: Provider) -> str:
        """A provider's address: its own variable's, the configured region's, or the usual one."""
        if own := _own_url(self.provider_variables, provider):
            return own
        if self.base_url and provider.serves(self.base_url):
            return self.base_url
        return provider.base_url

    def _default_url(self, model: str) -> str | None:
        paired = model == self.model and "LLM_BASE_URL" in self.provider_variables
        if model.startswith("gemini-") and not paired:
            google = self.url_of(GEMINI)
            if self.key_for(google):
                return google
        return self.base_url

    def _why_no_address(self, model: str) -> str:
        if self.api_key:
            return "LLM_API_KEY is set, but LLM_BASE_URL does not say whose key it is."
        if model.startswith("gemini-"):
            return f"No model is connected: {model} needs GEMINI_API_KEY or GOOGLE_API_KEY."
        return "No model is connected."


def _url_from(variables: Mapping[str, str], *names: str) -> str | None:
    return next((read_url(name, variables[name]) for name in names if name in variables), None)


def _own_url(variables: Mapping[str, str], provider: Provider) -> str | None:
    """The address in a provider's own variable. `*_API_BASE` is LiteLLM's name for it."""
    names = [f"{prefix.upper()}_API_BASE" for prefix in provider.prefixes]
    url = _url_from(variables, *(["OPENAI_BASE_URL"] if provider is OPENAI else []), *names)
    return url and provider.api_at(url)


def _own_key(variables: Mapping[str, str], base_url: str) -> str | None:
    """The key in the variable of the provider that this address belongs to."""
    for provider in PROVIDERS:
        names = [provider.key_variable, "GOOGLE_API_KEY" if provider is GEMINI else None]
        name = next((each for each in names if each and each in variables), None)
        if name and _belongs(base_url, provider, _own_url(variables, provider)):
            return read_key(name, variables[name])
    return None


def _belongs(base_url: str, provider: Provider, own_url: str | None) -> bool:
    if own_url:
        return base_url == own_url
    return base_url.startswith("https://") and provider.serves(base_url)


_current: ContextVar[ModelSettings | None] = ContextVar("model_settings", default=None)


def current_settings() -> ModelSettings:
    """The settings given to `use_settings`, or else those in the environment."""
    return _current.get() or ModelSettings.from_env(os.environ)


@contextmanager
def use_settings(settings: ModelSettings) -> Iterator[None]:
    """Makes the calls inside the block, and in tasks that it starts, use these settings."""
    token = _current.set(settings)
    try:
        yield
    finally:
        _current.reset(token)
