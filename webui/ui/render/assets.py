"""The page's CSS and script, each joined into one file."""

from functools import cache
from typing import Literal

from webui.base.paths import STATIC_DIR

Scripts = Literal["page", "exported", "live"]
_OWN_SCRIPTS: dict[Scripts, tuple[str, ...]] = {
    "page": ("rows", "page", "keys", "kept_files", "pastes"),
    "exported": ("exported",),
    "live": ("rows", "exported", "live"),
}


@cache
def stylesheet() -> str:
    """Every feature's CSS, after the vocabulary that it builds on and before what folds it away."""
    paths = sorted((STATIC_DIR / "css").glob("*.css"))
    paths.sort(
        key=lambda path: (path.stem not in ("theme", "base", "controls"), path.stem == "frame")
    )
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


@cache
def script(of: Scripts = "page") -> str:
    names = ("links", "frame", "gutters", "results", *_OWN_SCRIPTS[of])
    folder = STATIC_DIR / "js"
    return "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)
