"""Checks a folder: its settings, its apps, the models that they use, and what is installed."""

import difflib
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path

from webui.base.errors import SettingsError, TurnscopeError
from webui.base.keys import remember_keys
from webui.base.paths import user_data_dir
from webui.hosting.app import HostedApp
from webui.hosting.backend import AgentModel
from webui.hosting.discovery import find_apps, served_directory
from webui.hosting.model_choices import connected_settings, lacks_model, models_of
from webui.hosting.settings.env_file import env_candidates, read_env_file, settings_of
from webui.patches.environment import OwnVariables, exported, shell_variables
from webui.runtime.models import ModelSettings, OpenAILlm, redact
from webui.runtime.models.providers import PROVIDERS
from webui.runtime.models.settings import Endpoint
from webui.runtime.tools.web_search import search_backend

from ..host import Host
from .finding import Finding, fault, note, ok
from .model import check_model

_OURS = (
    "LLM_BASE_URL",
    "LLM_API_KEY",
    "LLM_MODEL_ID",
    "LLM_TEMPERATURE",
    "LLM_REASONING_EFFORT",
    "LLM_DIALECT",
    "LLM_TIMEOUT",
    "LLM_MAX_RETRIES",
    "LLM_RPM",
)
_OTHERS = {"OPENAI_BASE_URL", "OPENAI_MAX_RETRIES", "GOOGLE_API_KEY", "SERPAPI_API_KEY"} | {
    provider.key_variable for provider in PROVIDERS
}
_PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
_OPTIONAL_PACKAGES = ("google-adk", "mcp", "ddgs")
_LONG_KEY = 20
"""From this length on, a key's last four characters tell it apart and give nothing away."""


@dataclass
class _Use:
    """A model to try, with the settings and the variables, such as proxies, of its first app."""

    endpoint: Endpoint
    llm: OpenAILlm
    settings: ModelSettings
    variables: OwnVariables
    tool_users: set[str] = field(default_factory=set)

    @property
    def options(self) -> tuple[object, ...]:
        """Two uses that agree in these are tried once."""
        llm, settings = self.llm, self.settings
        effort = llm.reasoning_effort or settings.reasoning_effort
        extras = (llm.extra_headers, llm.extra_body)
        return (self.endpoint, llm.dialect or settings.dialect, effort, extras)


async def check_folder(directory: Path, model: str | None) -> AsyncIterator[Finding]:
    """`model` is the override. Apps that share a `.env` or a model share its checks."""
    directory = served_directory(directory)
    uses: list[_Use] = []
    async with AsyncExitStack() as stack:
        groups: dict[Path | None, list[HostedApp]] = {}
        if any(folder.has_code for folder in find_apps(directory).values()):
            host = await stack.enter_async_context(Host(directory))
            for app in filter(None, (project.app for project in host.projects.values())):
                groups.setdefault(_first_file([app.env_file]), []).append(app)
        else:
            yield note("app", "no_apps", folder=directory)
            groups[_first_file([*env_candidates(directory), user_data_dir() / ".env"])] = []
        for env_file, apps in groups.items():
            if env_file:
                yield ok("env", "env_read", path=env_file)
            else:
                yield note("env", "no_env", path=directory / ".env")
            async for finding in _check_group(env_file, apps, model, uses):
                yield finding
    for use in uses:
        with exported(use.variables):
            async for finding in check_model(
                use.endpoint, use.settings, use.llm, sorted(use.tool_users)
            ):
                yield finding
    for package in _OPTIONAL_PACKAGES:
        yield _package_finding(package)


def _first_file(paths: list[Path]) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


async def _check_group(
    env_file: Path | None,
    apps: list[HostedApp],
    model: str | None,
    uses: list[_Use],
) -> AsyncIterator[Finding]:
    """Checks a `.env` and the apps that read it, and adds the models that they use."""
    shell = shell_variables()
    try:
        in_file = read_env_file(env_file) if env_file else {}
        remember_keys(in_file)
        for finding in _variable_findings(in_file, shell):
            yield finding
        configured = settings_of(in_file | shell, env_file)
    except SettingsError as error:
        yield fault("env", error)
        return
    variables: OwnVariables = {name: in_file[name] for name in in_file.keys() - shell.keys()}
    with exported(variables):
        backend = search_backend()
    yield ok("search", f"search_{backend}") if backend else note("search", "search_none")
    is_whole = configured.base_url and configured.model
    wanted = [(AgentModel(OpenAILlm(), False), configured, "")] if is_whole or not apps else []
    for app in apps:
        try:
            await app.load_promptly()
            # After the load, since the app's code may set variables of its own.
            wanted += [(each, connected_settings(app), app.name) for each in await models_of(app)]
        except TurnscopeError as error:
            yield fault("app", error)
        else:
            yield ok("app", "app_loads", name=app.name)
            if (await app.load()).calls_own_models and not (model or await lacks_model(app)):
                yield note("model", "adk_models", name=app.name)
        for warning in app.warnings:
            if warning != app.code.stall_warning:
                yield note("app", "quoted", text=warning)
    problems: dict[str, SettingsError] = {}
    for (llm, needs_tool_calls), own_settings, app_name in wanted:
        settings = replace(own_settings, override=model)
        try:
            new = _Use(llm.endpoint(settings, llm.model), llm, settings, variables)
        except SettingsError as error:
            problems[str(error)] = error
            continue
        use = next((each for each in uses if each.options == new.options), new)
        if use is new:
            uses.append(new)
        if needs_tool_calls:
            use.tool_users.add(app_name)
    for problem in problems.values():
        yield fault("model", problem)


def _variable_findings(in_file: Mapping[str, str], shell: Mapping[str, str]) -> Iterator[Finding]:
    for name, value in sorted({**in_file, **shell}.items()):
        if not value.strip():
            continue
        if name in _OURS or name in _OTHERS or _PROXY.fullmatch(name):
            shown = {"name": name, "value": _masked(name, value.strip())}
            if name not in shell:
                yield ok("env", "from_file", **shown)
            elif in_file.get(name, value) == value:
                yield ok("env", "from_shell", **shown)
            else:
                yield note("env", "shell_wins", **shown)
        elif name.upper().startswith("LLM_"):
            [nearest] = difflib.get_close_matches(name.upper(), _OURS, 1, cutoff=0)
            yield note("env", "unknown_variable", name=name, nearest=nearest)


def _masked(name: str, value: str) -> str:
    if name.endswith("_KEY"):
        return "****" + (value[-4:] if len(value) >= _LONG_KEY else "")
    without_login = re.sub(r"^(\w+://)?.*@", r"\1****@", value)
    return redact(re.sub(r"\?.*", "?****", without_login))


def _package_finding(package: str) -> Finding:
    try:
        return ok("package", "package", name=package, version=metadata.version(package))
    except metadata.PackageNotFoundError:
        return note("package", "no_package", name=package)
