"""Stands in for Python when pytest-xdist starts a worker, which is then a warm fork too."""

import os
import sys

from tests.support import warm

TEST_LIBRARIES = "google.genai.types hypothesis.strategies mcp playwright.async_api"
"""The slowest of what the tests' own modules import."""

if __name__ == "__main__":
    env = {**os.environ, "WARM_IMPORTS": TEST_LIBRARIES}
    streams = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
    code = f"import os; del os.environ['WARM_IMPORTS']\n{sys.argv[-1]}"
    sys.exit(warm.start(["-c", code], env=env, cwd=None, **streams).wait())
