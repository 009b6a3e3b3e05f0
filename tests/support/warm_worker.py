"""Stands in for Python when pytest-xdist starts a worker, which is then a warm fork too."""

import os
import signal
import sys

import warm

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the worker itself.
    env = {**os.environ, "WARM_IMPORTS": warm.TEST_LIBRARIES}
    streams = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
    code = f"import os; del os.environ['WARM_IMPORTS']\n{sys.argv[-1]}"
    sys.exit(warm.start(["-c", code], env=env, cwd=None, **streams).wait())
