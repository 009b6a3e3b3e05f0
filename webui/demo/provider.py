"""The way in to the demo provider, which costs nothing until an app uses it."""

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .server import DemoServer

DEMO_MODEL = "demo"

_lock = threading.Lock()


def demo_url(app_dir: Path) -> str:
    """The base URL at which this app's script answers. The first call starts the server."""
    with _lock:
        return _server().url(app_dir.resolve())


@cache
def _server() -> "DemoServer":
    from .server import DemoServer

    return DemoServer(DEMO_MODEL)
