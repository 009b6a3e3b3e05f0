"""Where a project keeps the user's corrections to flags."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from webui.base.errors import StorageError
from webui.base.files import write_whole
from webui.base.yaml_files import OneOrMany, Versioned, parse_yaml, read_text, with_items
from webui.insights.flags import Correction, Corrections

_HEADING = "version: 1\n"


class _File(Versioned):
    corrections: Annotated[list[Correction], OneOrMany] = Field(default_factory=list)


class CorrectionFiles:
    """Two files: corrections for a tool go with its code, those for one result with the data."""

    def __init__(self, folder: Path, data_dir: Path, on_change: Callable[[], None]) -> None:
        self._of_tools = folder / "flags.yaml"
        self._of_results = data_dir / "result-flags.yaml"
        self._on_change = on_change
        self._known: tuple[object, Corrections] = None, Corrections()

    def read(self) -> Corrections:
        """As the files are now: people edit them by hand, too."""
        paths = self._of_results, self._of_tools
        texts = [_text(path) for path in paths]
        if texts != self._known[0]:
            parsed = map(_parse, texts, paths)
            self._known = texts, Corrections(each for file in parsed for each in file)
        return self._known[1]

    def add(self, correction: Correction) -> None:
        self._write(correction, first=[correction])

    def remove(self, correction: Correction) -> None:
        self._write(correction, first=[])

    def _write(self, correction: Correction, first: list[Correction]) -> None:
        path = self._of_results if correction.result else self._of_tools
        text = _text(path) or _HEADING
        same = [at for at, each in enumerate(_parse(text, path)) if each == correction]
        added = [each.model_dump(exclude_none=True) for each in first]
        text = with_items(text, "corrections", first=added, drop=same)
        if _parse(text, path) or "#" in text:
            write_whole(path, text)
        else:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"{path} cannot be removed: {error.strerror}.") from error
        self._on_change()


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _parse(text: str, path: Path) -> list[Correction]:
    return parse_yaml(_File, text, path).corrections
