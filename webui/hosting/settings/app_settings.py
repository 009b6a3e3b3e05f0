"""One app's variables, and the model that it is on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from webui.base.keys import remember_keys
from webui.base.paths import user_data_dir
from webui.demo import DEMO_MODEL, demo_url, has_script
from webui.runtime.models.settings import ModelSettings

from ..discovery import AppFolder
from .env_file import env_candidates, read_env_file, settings_of

_CONNECTION = ("LLM_BASE_URL", "LLM_API_KEY", "LLM_MODEL_ID", "OPENAI_BASE_URL", "OPENAI_API_KEY")


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """What the user picked in the page. It holds no address or key, so those follow the `.env`."""

    scripted: bool = False
    every_agent: bool = False
    name: str | None = None
    """The model for every agent, when it is not the configured one."""


@dataclass(frozen=True, slots=True)
class Unsaved:
    """A connection that was made in the page, and lasts until the server ends."""

    variables: dict[str, str]
    in_file: dict[str, str]
    """The model settings of the `.env` at that time."""


@dataclass(frozen=True, slots=True)
class Launch:
    """What all the apps of one server share."""

    shell: Mapping[str, str]
    model: str | None
    unsaved: dict[Path, Unsaved]
    """By the `.env` that they stand in for."""


class AppSettings:
    def __init__(
        self, folder: AppFolder, launch: Launch, written: Callable[[], Mapping[str, str | None]]
    ) -> None:
        self._folder = folder
        self._launch = launch
        self._written = written
        self.choice: ModelChoice | None = None
        self.env_files = (
            [user_data_dir() / ".env"] if folder.bundled else env_candidates(folder.path)
        )

    @property
    def env_file(self) -> Path:
        """The nearest `.env`, or where a new one belongs."""
        return next((path for path in self.env_files if path.is_file()), self.env_files[0])

    def from_file(self) -> dict[str, str]:
        """The variables of the `.env` that the shell leaves in effect."""
        path = self.env_file
        values = read_env_file(path) if path.is_file() else {}
        remember_keys(values)
        return {name: value for name, value in values.items() if name not in self._launch.shell}

    def variables(self) -> dict[str, str | None]:
        """What the app's code finds in `os.environ`."""
        return {**self.from_file(), **self._launch.shell, **self._written()}

    def connected_variables(self) -> dict[str, str | None]:
        return self.variables() | (unsaved.variables if (unsaved := self.unsaved) else {})

    def connected(self, changes: Mapping[str, str] | None = None) -> ModelSettings:
        return settings_of({**self.connected_variables(), **(changes or {})}, self.env_file)

    @property
    def unsaved(self) -> Unsaved | None:
        """The apps that share a `.env` are all offered it."""
        return self._launch.unsaved.get(self.env_file)

    @property
    def is_on_unsaved(self) -> bool:
        return bool(self.unsaved and self.choice and not self.choice.scripted)

    @property
    def ignores_edited_file(self) -> bool:
        """Whether the `.env` has got other model settings since the unsaved connection was made."""
        unsaved = self.unsaved
        return bool(unsaved and self.is_on_unsaved and unsaved.in_file != self.connection_in_file())

    def connection_in_file(self) -> dict[str, str]:
        return {name: value for name, value in self.from_file().items() if name in _CONNECTION}

    def keep_unsaved(self, connection: dict[str, str]) -> None:
        if connection:
            self._launch.unsaved[self.env_file] = Unsaved(connection, self.connection_in_file())
        else:
            self._launch.unsaved.pop(self.env_file, None)

    @property
    def scripted(self) -> bool:
        if self.choice:
            return self.choice.scripted
        named = self._launch.model
        is_wanted = named == DEMO_MODEL if named else self._folder.bundled
        return is_wanted and has_script(self._folder.path)

    def current(self) -> ModelSettings:
        """What the next turn will use."""
        if self.choice or self.scripted:
            return self.under(self.choice or ModelChoice(scripted=True))
        return replace(settings_of(self.variables(), self.env_file), override=self._launch.model)

    def choice_of(self, name: str) -> ModelChoice:
        """Every agent on this model. If it is the configured one, it follows the `.env`."""
        if name == DEMO_MODEL and has_script(self._folder.path):
            return ModelChoice(scripted=True)
        is_configured = name == self.connected().model
        return ModelChoice(every_agent=True, name=None if is_configured else name)

    def under(self, choice: ModelChoice) -> ModelSettings:
        if choice.scripted:
            url = demo_url(self._folder.path)
            return ModelSettings(base_url=url, model=DEMO_MODEL, scripted=True)
        settings = self.connected()
        if choice.every_agent:
            return replace(settings, override=choice.name or settings.model)
        return settings
