"""The models that a user can pick for an app, and connections made from the page."""

from webui.base.errors import ModelNotConfiguredError, SettingsError
from webui.demo import DEMO_MODEL, has_script
from webui.runtime.models import ModelSettings
from webui.runtime.models.values import read_key, read_text, read_url

from .app import HostedApp
from .backend import AgentModel, AppBackend
from .settings.app_settings import ModelChoice
from .settings.env_writer import save_variables

Variables = dict[str, str]


def connected_settings(app: HostedApp, changes: Variables | None = None) -> ModelSettings:
    """The app's settings for a real model, whether or not it is on the demo provider now."""
    return app.settings.connected(changes)


def model_choices(app: HostedApp) -> list[str]:
    """Names to offer. Any other name at the connected endpoint can be chosen too."""
    demo = DEMO_MODEL if has_script(app.folder.path) else None
    names = [demo, connected_settings(app).model, app.model_settings().override]
    return list(dict.fromkeys(name for name in names if name))


def connection(app: HostedApp, base_url: str, api_key: str, model: str) -> Variables:
    """The variables for what a user typed. With no key, the one set for that address is kept."""
    url = read_url("The address", base_url)
    if url is None:
        raise ModelNotConfiguredError("The address is empty.", remedy="Choose a provider.")
    key = read_key("The key", api_key) or _key_in_use(app, url)
    return {"LLM_BASE_URL": url, "LLM_API_KEY": key or "", "LLM_MODEL_ID": read_text(model) or ""}


def is_saved(app: HostedApp) -> bool:
    """Whether the connection in use is the one in the `.env`, so that a change belongs there."""
    in_file = app.settings.connection_in_file()
    return "LLM_BASE_URL" in in_file and app.settings.unsaved is None


def connect(app: HostedApp, variables: Variables, *, save: bool, override: bool) -> None:
    """Puts the app on this connection. `override` also replaces its agents' own models."""
    connected_settings(app, variables).endpoint_for()  # Refuses a connection that is not whole.
    if save:
        save_variables(app.env_file, variables)
    # The app's code may set these variables too, and that would win over the file.
    overruled = variables.keys() & app.code.written.keys()
    app.settings.keep_unsaved(variables if overruled or not save else {})
    app.choose_model(ModelChoice(every_agent=override))


async def models_of(app: HostedApp) -> list[AgentModel]:
    """Those that go through our client. It loads the app."""

    async def collect(backend: AppBackend) -> list[AgentModel]:
        return backend.models()

    return await app.call(collect)


async def lacks_model(app: HostedApp) -> bool:
    """Whether some agent's calls would have nowhere to go. It loads the app."""
    info = app.info or await app.load()
    settings = app.model_settings()
    if settings.base_url and (settings.override or (settings.model and not info.calls_own_models)):
        return False
    try:
        for llm, _ in await models_of(app):
            llm.endpoint(settings, llm.model)
    except ModelNotConfiguredError:
        return True
    return False


def _key_in_use(app: HostedApp, url: str) -> str | None:
    try:
        settings = connected_settings(app)
    except SettingsError:  # The user is typing new settings in place of the broken ones.
        return None
    key = read_key("LLM_API_KEY", app.settings.connected_variables().get("LLM_API_KEY"))
    return key if (settings.base_url, settings.api_key) == (url, key) else None
