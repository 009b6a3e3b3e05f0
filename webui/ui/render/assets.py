"""The page's CSS and script, each joined into one file."""

from functools import cache

from webui.base.paths import STATIC_DIR


@cache
def stylesheet() -> str:
    """Every feature's CSS, after the vocabulary that it builds on and before what folds it away."""
    paths = sorted((STATIC_DIR / "css").glob("*.css"))
    paths.sort(
        key=lambda path: (path.stem not in ("theme", "base", "controls"), path.stem == "frame")
    )
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


@cache
def script(*, exported: bool = False) -> str:
    own = ("exported",) if exported else ("page", "keys", "kept_files", "pastes")
    names = ("links", "frame", "gutters", "results", *own)
    folder = STATIC_DIR / "js"
    return "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)
