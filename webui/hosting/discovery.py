"""Finds the folders that hold an app, or sessions without one."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from webui.base.errors import SettingsError
from webui.base.paths import BUNDLED_APPS

from .services import DATA_FOLDER, DATABASE_FILE

AGENT_FILE = "agent.py"
CONFIG_FILE = "root_agent.yaml"
"""ADK's way to define an app with no code."""
WATCH_FILE = "watch.yaml"
"""Lists the commands that stand for a folder's agent."""

_APP_FILES = {AGENT_FILE, CONFIG_FILE}
_DEFINES_APP = re.compile(rb"\broot_agent\b|\bApp\(")
_NEVER_APPS = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}


@dataclass(frozen=True, slots=True)
class AppFolder:
    path: Path
    group: str = ""
    """The folders between the served one and this one, such as `lessons`."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_code(self) -> bool:
        return any(os.path.isfile(self.path / name) for name in _APP_FILES)  # noqa: PTH113

    def has_command(self, data_dir: Path) -> bool:
        """A plain script is often named agent.py too, and importing it would run it."""
        if not any((each / WATCH_FILE).is_file() for each in (self.path, data_dir)):
            return False
        script = self.path / AGENT_FILE
        return not (_DEFINES_APP.search(script.read_bytes()) if script.is_file() else self.has_code)

    @property
    def bundled(self) -> bool:
        return self.path.is_relative_to(BUNDLED_APPS)


def find_apps(directory: Path) -> dict[str, AppFolder]:
    """The apps by address: the folder's name, or its dotted path where two share a name."""
    folders = list(_app_folders(directory))
    uses = Counter(folder.name for folder in folders)
    found = {}
    for folder in folders:
        prefix = folder.group.split("/") if folder.group and uses[folder.name] > 1 else []
        found[".".join([*prefix, folder.name])] = folder
    return dict(sorted(found.items()))


def served_directory(given: Path) -> Path:
    """The absolute folder that the user means, who may have named the `agent.py` in it."""
    path = given.expanduser().resolve()
    if path.name in _APP_FILES and path.is_file():
        return path.parent
    if not path.is_dir():
        problem = "is a file, not a folder" if path.exists() else "does not exist"
        raise SettingsError(
            f"{given} {problem}.",
            remedy=f"Name a folder that holds an {AGENT_FILE} or a {CONFIG_FILE}.",
        )
    return path


def _app_folders(directory: Path) -> Iterator[AppFolder]:
    for current, folders, files in os.walk(directory):
        path = Path(current)
        here = AppFolder(path, "/".join(path.relative_to(directory).parts[:-1]))
        if _APP_FILES.intersection(files):
            folders.clear()  # An agent.py further down is a sub-agent.
            yield here
        elif path != directory and _ENVIRONMENT_MARKERS.intersection([*files, *folders]):
            folders.clear()
        else:
            database = path / DATA_FOLDER / DATABASE_FILE
            if WATCH_FILE in files or (DATA_FOLDER in folders and os.path.isfile(database)):  # noqa: PTH113
                yield here
            folders[:] = [name for name in folders if name[0] != "." and name not in _NEVER_APPS]
            # The walk does not follow links, which may form a cycle; a link to an app still counts.
            for link in (path / name for name in folders):
                if os.path.islink(link) and AppFolder(link).has_code:  # noqa: PTH114
                    yield AppFolder(link, "/".join(path.relative_to(directory).parts))
