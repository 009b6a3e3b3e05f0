"""Says why an app did not load, and points at the user's own line."""

import importlib.util
import inspect
import sys
import traceback
from pathlib import Path

from webui.base.errors import TurnscopeError
from webui.base.keys import redact
from webui.base.lacking import RUN_UNCHANGED, explain_lack
from webui.base.plain import plain_text
from webui.patches.app_imports import AppModules

from ..app_thread import own_frame, stack_of
from ..errors import AppExitedError, LoadFailure
from .edits import FileStamps

_ADK_REMEDIES = [
    "To run it unchanged, run `pip install google-adk` in Turnscope's environment.",
    "Or change its imports: replace google.adk and google.genai with webui.runtime.",
]
_ADK_MODULES = ("google", "google.adk", "google.genai")
_OPTIONAL = ("mcp", "ddgs")


def describe_failure(error: BaseException, sources: FileStamps) -> LoadFailure:
    if isinstance(error.__cause__, SystemExit):
        error = error.__cause__
    report = traceback.TracebackException.from_exception(error)
    own = [frame for frame in report.stack if Path(frame.filename) in sources]
    file, line = (own[-1].filename, own[-1].lineno) if own else (None, None)
    _hide_our_frames(report, own)
    message = str(error)
    remedies = []
    if isinstance(error, SystemExit):
        message = AppExitedError(error).message
        remedies = ['Put the code that runs it as a script under `if __name__ == "__main__":`.']
    elif isinstance(error, TurnscopeError):
        message, remedies = error.message, [error.remedy] if error.remedy else []
    elif isinstance(error, SyntaxError) and error.filename and Path(error.filename) in sources:
        message, file, line = error.msg, error.filename, error.lineno
    elif lack := explain_lack(error):
        message, remedies = lack.message, [RUN_UNCHANGED]
    elif _lacks_adk(error):
        message = "This app is written for google-adk, which is not installed."
        remedies = _ADK_REMEDIES
    elif isinstance(error, ModuleNotFoundError) and error.name:
        remedies = _install_remedies(error.name)
    whole_story = isinstance(error, TurnscopeError) and not own
    return LoadFailure(
        error_type=type(error).__name__,
        message=redact(plain_text(message)),
        traceback=None if whole_story else redact(plain_text("".join(report.format()))),
        file=file and plain_text(file),
        line=line,
        remedies=remedies,
    )


def describe_stall(thread_id: int, seconds: float, folder: Path) -> LoadFailure:
    place = own_frame(stack_of(thread_id), folder)
    return LoadFailure(
        error_type="TimeoutError",
        message=f"Its import is still running after {seconds:g} s.",
        file=plain_text(place.filename) if place else None,
        line=place.lineno if place else None,
        remedies=[
            "If that line waits for input or runs for ever, put it under "
            '`if __name__ == "__main__":`. If it is only slow, wait, or move it into a tool.'
        ],
    )


def _hide_our_frames(
    report: traceback.TracebackException, own: list[traceback.FrameSummary]
) -> None:
    """The way from the server to the user's first line tells them nothing."""
    if not own and not hasattr(report, "lineno"):
        return
    start = report.stack.index(own[0]) if own else len(report.stack)
    importer = ("<frozen importlib", inspect.getfile(AppModules))
    report.stack[:] = [
        frame for frame in report.stack[start:] if not frame.filename.startswith(importer)
    ]


def _install_remedies(module: str) -> list[str]:
    if module in _OPTIONAL:
        return [f"Run `pip install {module}` in Turnscope's environment."]
    if "." in module:  # Its package is there, or it is one of the app's own.
        return []
    # Turnscope often has an environment of its own, such as pipx's or uv's.
    return [f"If it is a package, install it for the Python that runs Turnscope: {sys.executable}"]


def _lacks_adk(error: BaseException) -> bool:
    if not isinstance(error, ImportError) or error.name not in _ADK_MODULES:
        return False
    return not (importlib.util.find_spec("google") and importlib.util.find_spec("google.adk"))
