"""Each user's armed faults and stepping. They outlast a restart, as the turns they guard do."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from webui.base.files import write_whole
from webui.base.records import Record
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault

logger = logging.getLogger(__name__)


class _Settings(Record):
    faults: list[Fault] = Field(default_factory=list)
    stepping: bool = False
    skipped: set[str | None] = Field(default_factory=set)


class _ControlsFile(Record):
    version: Literal[1] = 1
    users: dict[str, _Settings] = Field(default_factory=dict)


class KeptControls:
    def __init__(
        self, data_dir: Path, make_folder: Callable[[], object], on_change: Callable[[], None]
    ) -> None:
        self._path = data_dir / "controls.json"
        self._make_folder = make_folder
        self._on_change = on_change
        self._users: dict[str, Controls] = {}

    def of(self, user_id: str) -> Controls:
        if user_id not in self._users:
            kept = self._read().users.get(user_id, _Settings())
            controls = Controls(kept.faults, self._on_change, partial(self._keep, user_id))
            controls.stepping, controls.skipped = kept.stepping, kept.skipped
            self._users.setdefault(user_id, controls)
        return self._users[user_id]

    def _read(self) -> _ControlsFile:
        try:
            return _ControlsFile.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _ControlsFile()
        except (OSError, ValidationError) as error:  # The page then shows every control as off.
            logger.warning("Faults and stepping are off: %s cannot be read. %s", self._path, error)
            return _ControlsFile()

    def _keep(self, user_id: str, controls: Controls) -> None:
        """A fault that fires once is left out, or it would come back after it had fired."""
        file = self._read()
        file.users[user_id] = _Settings(
            faults=[fault for fault in controls.faults if not fault.once],
            stepping=controls.stepping,
            skipped=controls.skipped,
        )
        self._make_folder()
        write_whole(self._path, file.model_dump_json(indent=2, exclude_none=True))
