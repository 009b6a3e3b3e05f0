"""Prepares the machine for a run, and describes it."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
ADK_VERSION = "2.17.1"

_ISOLATED = "TURNSCOPE_BENCH_ISOLATED"
_ONLY_LOOPBACK = ("unshare", "-rn", "sh", "-c", 'PATH="$PATH:/sbin" ip link set lo up && exec "$@"')


def install_adk():
    """The Python of an environment that has only google-adk and the same `openai` as ours."""
    wanted = (f"google-adk=={ADK_VERSION}", f"openai=={version('openai')}")
    return install(f"adk-{ADK_VERSION}", *wanted, stamp=f"with-openai-{version('openai')}")


def install(name, *wanted, stamp="whole"):
    """The Python of an environment that has only these packages."""
    folder = ROOT / ".cache" / f"{name}-py{platform.python_version()}"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (stamp := folder / f"installed-{stamp}").exists():
        print(f"Installing {wanted[0]} into {folder}. This happens once.", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
        stamp.touch()
    return python


def compile_turnscope():
    """pip has compiled ADK's bytecode. An editable install, or one by uv, has none."""
    folders = (ROOT / "webui", sysconfig.get_path("purelib"))
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", *folders], check=False)


def leave_the_network():
    """Starts this command again in a network namespace with only loopback, if one is allowed."""
    if has_left_the_network():
        return
    allowed = sys.platform == "linux" and not subprocess.call(["env", *_ONLY_LOOPBACK, "-", "true"])
    if allowed:
        os.environ[_ISOLATED] = "1"
        os.execvp("unshare", [*_ONLY_LOOPBACK, "-", *sys.orig_argv])
    print("This system allows no network namespace, so the run is not in one.", file=sys.stderr)


def has_left_the_network():
    return _ISOLATED in os.environ


def describe(bench):
    versions = [
        f"Python {platform.python_version()}",
        f"Chromium {bench.browser.version}",
        f"Turnscope {version('turnscope')}",
        f"NiceGUI {version('nicegui')}",
        *([f"google-adk {ADK_VERSION}"] if bench.adk else []),
        f"openai {version('openai')}",
    ]
    network = ", in a network namespace with only loopback" if has_left_the_network() else ""
    return (
        f"Measured on {os.cpu_count()} cores of {_processor()} with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, on {platform.system()}{network}.\n"
        f"{', '.join(versions)}."
    )


def _processor():
    about = Path("/proc/cpuinfo").read_text(encoding="utf-8") if sys.platform == "linux" else ""
    name = re.search(r"model name\s*: (.+)", about)
    return name[1] if name else platform.machine()
