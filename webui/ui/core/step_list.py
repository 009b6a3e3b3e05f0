"""A list of rows whose steps the user can fold."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic

from webui.insights.steps import Step

from .page import Page
from .row_list import RowList
from .scene import Scene
from .step_tree import Outline, Row, StepTree, key_of


class StepList(RowList[Row | Step], Generic[Row]):
    """A heading's `data-do` is `fold.NAME`. A selected row is brought out of its folded step."""

    def __init__(
        self,
        page: Page,
        name: str,
        tree: Callable[[], StepTree[Row]],
        render: Callable[[Scene, Row | Step, bool], str],
        opens: Callable[[Step], bool],
        row_height: int,
        empty: Callable[[], str] = str,
    ) -> None:
        """`opens` says whether a step is open until the user folds or unfolds it."""
        self._tree, self._opens = tree, opens
        self._chosen: dict[str, bool] = {}
        self._chosen_in = page.session, page.replaying
        self._outline: Outline[Row] | None = None
        super().__init__(
            page,
            rows=self.rows,
            render=lambda row: render(Scene.of(page), row, self._is_expanded(row)),
            key=_key_of_row,
            empty=empty,
            row_height=row_height,
            stamp=lambda row: (stamp := page.stamp(row.seq)) and (stamp, self._is_expanded(row)),
        )
        page.on(f"fold.{name}", lambda data: self._toggle(data["step"]))

    def rows(self) -> Sequence[Row | Step]:
        page, tree = self._page, self._page.view.fold(self._tree)
        if self._chosen_in != (showing := (page.session, page.replaying)):
            self._chosen, self._chosen_in, self._outline = {}, showing, None
        if self._outline is None or self._outline.tree is not tree:
            self._outline = Outline(tree, lambda turn: tree.arrange(turn, self._is_open))
        return self._outline.rows()

    def open_by_default(self, opens: Callable[[Step], bool]) -> None:
        """Also forgets which steps the user has folded."""
        self._opens, self._chosen, self._outline = opens, {}, None
        self.follow()

    def _is_open(self, step: Step) -> bool:
        chosen = self._chosen.get(key_of(step)) if self._chosen else None
        return self._opens(step) if chosen is None else chosen

    def _is_expanded(self, row: Row | Step) -> bool:
        return isinstance(row, Step) and all(map(self._is_open, row.path))

    def _choose(self, steps: list[Step], *, is_open: bool) -> None:
        if changed := [step for step in steps if self._is_open(step) != is_open]:
            self._chosen |= dict.fromkeys(map(key_of, changed), is_open)
            self._outline = None

    def _toggle(self, key: str) -> None:
        inner = self._page.view.fold(self._tree).steps.by_seq.get(int(key.partition(".")[0]))
        step = next((each for each in inner.path if key_of(each) == key), None) if inner else None
        if step is None:
            return  # The page has moved on to another session.
        if self._is_expanded(step):
            self._choose([step], is_open=False)
        else:
            self._choose(step.path, is_open=True)
        self.reveal(_key_of_row(step))

    def _span_of(self, rows: Sequence[Row | Step], seq: int) -> tuple[int, int]:
        """Parallel steps put a turn's rows out of the log's order, so those are searched."""
        tree = self._page.view.fold(self._tree)
        wanted = tree.by_seq.get(seq) or tree.steps.by_seq.get(seq)
        if wanted is None or wanted not in rows:
            return super()._span_of(rows, seq)
        index = rows.index(wanted)
        after = index + 1
        while after < len(rows) and rows[after].seq == wanted.seq:
            after += 1
        return index, after

    def _reveal_selection(self) -> None:
        tree, seq = self._page.view.fold(self._tree), self._page.selected or 0
        row, step = tree.by_seq.get(seq), tree.steps.by_seq.get(seq)
        if row and row not in self.rows():
            self._choose(row.step.path, is_open=True)
        elif step and not row:
            self._choose(step.path, is_open=True)
        super()._reveal_selection()


def _key_of_row(row: Row | Step) -> Hashable:
    return row.seq, -row.depth if isinstance(row, Step) else row.index
