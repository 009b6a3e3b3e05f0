"""Sets the number of pytest-xdist's workers, and the order in which they get the test files."""

import os
import sys

import pytest

_BROWSER = ("tests/browser/", "tests/released/test_page.py")
_QUICK = tuple(f"tests/{name}/" for name in ("base", "demo", "dialects", "insights", "ui"))


def pytest_xdist_auto_num_workers():
    """There is one more worker than cores, since tests also wait."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores + 1, 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Long files go first and quick ones last, so that the workers end at about the same time."""

    def place(item):
        length = item.path.stat().st_size if item.nodeid.startswith(_BROWSER) else 0
        return -length, item.nodeid.startswith(_QUICK), item.path

    items.sort(key=place)
