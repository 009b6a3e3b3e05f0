"""Shares the test files among pytest-xdist's workers, so that few repeat a slow start.

A file stays on one worker, since its tests share their servers.
"""

import os
import shlex
import sys
from pathlib import Path

import pytest
from xdist.scheduler import LoadFileScheduling

_BROWSER = ("tests/browser/", "tests/released/test_page.py")
_ADK = ("tests/sources/adk/", "tests/runtime/test_adk_programs.py")
"""Importing google-adk takes seconds, so these stay together."""
_QUICK = tuple(f"tests/{name}/" for name in ("base", "demo", "dialects", "insights", "ui"))


class _Lanes(LoadFileScheduling):
    """Every second worker starts a browser. Each takes the other kind once its own has run out."""

    def _split_scope(self, nodeid):
        return "adk" if nodeid.startswith(_ADK) else super()._split_scope(nodeid)

    def _assign_work_unit(self, node):
        has_browser = self.nodes.index(node) % 2 == 0
        own = (scope for scope in self.workqueue if scope.startswith(_BROWSER) == has_browser)
        if scope := next(own, None):
            self.workqueue.move_to_end(scope, last=False)
        super()._assign_work_unit(node)


def pytest_xdist_make_scheduler(config, log):
    return _Lanes(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_xdist_setupnodes(specs):
    if sys.platform == "linux":
        stand_in = Path(__file__).with_name("warm_worker.py")
        for spec in specs:
            spec.python = shlex.join([sys.executable, str(stand_in)])


def pytest_xdist_auto_num_workers():
    """More than the cores, since tests also wait."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores + 2, 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Long files go first, so that no worker is left alone with one."""

    def place(item):
        length = item.path.stat().st_size if item.nodeid.startswith(_BROWSER) else 0
        return -length, not item.nodeid.startswith(_ADK), item.nodeid.startswith(_QUICK), item.path

    items.sort(key=place)
