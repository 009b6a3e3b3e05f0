"""Changes `sys.meta_path` for apps that load at once, each on its own thread."""

import importlib
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed.importlib import MetaPathFinderProtocol

_changing = threading.Lock()
"""`invalidate_caches` raises KeyError if two threads run it."""


def add_finder(finder: "MetaPathFinderProtocol") -> None:
    """Puts the finder first, and clears the import caches so that new files are found."""
    with _changing:
        if finder not in sys.meta_path:
            importlib.invalidate_caches()
            sys.meta_path.insert(0, finder)


def remove_finder(finder: "MetaPathFinderProtocol") -> None:
    with _changing:
        # A new list, since another thread may be going through the old one.
        sys.meta_path = [each for each in sys.meta_path if each is not finder]
