"""Sets Turnscope up in `.venv`, then runs, tests or checks it. It needs only Python 3.11+.

python dev.py run [ARGUMENTS]     the `turnscope` command; with none, it opens the examples
python dev.py test [ARGUMENTS]    pytest, on every core; -n 0 keeps it in one process
python dev.py check               ruff, mypy and import-linter
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("TURNSCOPE_VENV", ".venv")
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    """Does nothing if `pyproject.toml` has not changed since the last time."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing Turnscope into {VENV}. This happens once.", file=sys.stderr)
    if not any(SCRIPTS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}")
    stamp.write_text(wanted, encoding="utf-8")


def run(program: str, *arguments: str, folder: Path | None = ROOT) -> None:
    with subprocess.Popen([SCRIPTS / program, *arguments], cwd=folder) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                continue  # The program got the Ctrl-C too; let it end in its own way.
    if process.returncode:
        sys.exit(process.returncode)


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Turnscope needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if command == "run":
        install("")
        run("turnscope", *arguments, folder=None)
    elif command == "test":
        install("[dev]")
        run("pytest", "--numprocesses=auto", *arguments)
    elif command == "check":
        install("[dev]")
        run("ruff", "check")
        run("ruff", "format", "--check")
        run("mypy")
        run("lint-imports")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
