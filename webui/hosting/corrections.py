"""Where a project keeps the user's corrections to flags and verdicts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from webui.base.errors import StorageError
from webui.base.files import write_whole
from webui.base.yaml_files import OneOrMany, Section, Versioned, parse_yaml, read_text, with_items
from webui.insights.flags import Correction, Corrections, Decision, Dismissal, StandIn

_HEADING = "version: 1\n"
_LISTS = {"corrections": Correction, "stand_ins": StandIn, "dismissed": Dismissal}


class Decisions(Section):
    """The user's decisions, as a flags file and a session's export list them."""

    corrections: Annotated[list[Correction], OneOrMany] = Field(default_factory=list)
    stand_ins: Annotated[list[StandIn], OneOrMany] = Field(default_factory=list)
    dismissed: Annotated[list[Dismissal], OneOrMany] = Field(default_factory=list)

    @classmethod
    def of(cls, decisions: Sequence[Decision]) -> Self:
        lists = {key: [e for e in decisions if isinstance(e, kind)] for key, kind in _LISTS.items()}
        return cls.model_validate(lists)

    def listed(self) -> list[Decision]:
        return [*self.corrections, *self.stand_ins, *self.dismissed]


class _File(Decisions, Versioned):
    pass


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

    def add(self, *decisions: Decision) -> None:
        self._write(decisions, keep=True)

    def remove(self, decision: Decision) -> None:
        self._write([decision], keep=False)

    def _write(self, decisions: Sequence[Decision], *, keep: bool) -> None:
        _edit(self._of_results, [each for each in decisions if each.result], keep=keep)
        _edit(self._of_tools, [each for each in decisions if not each.result], keep=keep)
        self._on_change()


def _edit(path: Path, decisions: list[Decision], *, keep: bool) -> None:
    """Takes the decisions out of the file and, with `keep`, puts them first in their lists."""
    if not decisions:
        return
    text = _text(path) or _HEADING
    file = parse_yaml(_File, text, path)
    for key, kind in _LISTS.items():
        if own := [each for each in decisions if isinstance(each, kind)]:
            same = [at for at, each in enumerate(getattr(file, key)) if each in own]
            added = [each.model_dump(exclude_none=True) for each in own if keep]
            text = with_items(text, key, first=added, drop=same)
    if _parse(text, path) or "#" in text:
        write_whole(path, text)
    else:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"{path} cannot be removed: {error.strerror}.") from error


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _parse(text: str, path: Path) -> list[Decision]:
    return parse_yaml(_File, text, path).listed()
