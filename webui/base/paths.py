"""Where Turnscope's own files are, in a checkout and once installed."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries static/ and apps/ inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "static").is_dir() else _PACKAGE.parent

STATIC_DIR = _ROOT / "static"
BUNDLED_APPS = _ROOT / "apps"


def user_data_dir() -> Path:
    """Holds the bundled apps' sessions and `.env`. It may not exist yet."""
    chosen = os.environ.get("TURNSCOPE_HOME")
    return Path(chosen).resolve() if chosen else user_data_path("turnscope", appauthor=False)
