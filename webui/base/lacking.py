"""Explains the error that an ADK program meets when it uses a name that our runtime lacks."""

import re
import traceback
from pathlib import Path
from types import ModuleType

from .errors import TurnscopeError

RUN_UNCHANGED = (
    "To keep all of ADK, put back the imports of google.adk and google.genai, and run the app "
    "unchanged (docs/adk.md). docs/adk-differences.md lists what Turnscope lacks."
)

_PACKAGE = Path(__file__).parents[1]
_ADK_NAMES = re.compile(r"webui\.(runtime|log)\b")
"""The runtime's events and messages are defined in the log."""
_FEATURES = {
    r"planners|Planner": "planners other than BuiltInPlanner (ReActAgent is ours)",
    r"code_executors|CodeExecut|ExecutableCode": "code execution",
    r"(?i)a2a": "A2A",
    r"(?i)vertex|bigquery|bigtable|spanner|pubsub|\.gcs|\.retrieval": "Google Cloud services",
    r"(?i)url_?context|maps_grounding|enterprise_|\.GoogleSearch$": "Gemini's built-in tools",
    r"(?i)openapi|apihub|langchain|crewai|toolbox|_integration": "third-party toolsets",
    r"(?i)\.live|run_live|speech|audio": "live audio and video",
    r"(?i)oauth|openid|auth_schemes|request_credential|auth_response": "the OAuth flow",
    r"(?i)load_?artifacts": "the tool that loads artifacts into a prompt",
    r"\.evaluation": "ADK's evaluation package (`turnscope eval` is ours)",
    r"\.plugins\.": "ADK's own plugins",
    r"\.(Schema|Type)$": "Gemini's schema objects (give a JSON Schema or a pydantic model)",
    r"\.Client$": "the google-genai client",
}
"""What a missing name belongs to, by a pattern for its full path."""


def explain_lack(error: BaseException) -> TurnscopeError | None:
    """None unless the app's own code asked the runtime for something that is not there."""
    name = _missing_name(error)
    if name is None or not _ADK_NAMES.match(name):
        return None
    shown = _ADK_NAMES.sub("", name).removeprefix(".")
    feature = next((each for path, each in _FEATURES.items() if re.search(path, name)), None)
    if feature is None:
        message = f"Turnscope's runtime has no {shown}: it is misspelt, or only ADK has it."
    else:
        message = f"Turnscope's runtime has no {shown}: it does not offer {feature}."
    return TurnscopeError(message, remedy=RUN_UNCHANGED)


def _missing_name(error: BaseException) -> str | None:
    if isinstance(error, ModuleNotFoundError):
        return error.name
    if isinstance(error, ImportError):
        wanted = re.match(r"cannot import name '(\w+)'", str(error))
        return wanted and f"{error.name}.{wanted[1]}"
    if not isinstance(error, AttributeError) or error.name is None or _arose_in_our_code(error):
        return None
    if isinstance(error.obj, ModuleType):
        return f"{error.obj.__name__}.{error.name}"
    owner = error.obj if isinstance(error.obj, type) else type(error.obj)
    package = _ADK_NAMES.match(owner.__module__)
    return package and f"{package[0]}.{owner.__name__}.{error.name}"


def _arose_in_our_code(error: BaseException) -> bool:
    """Then it is a fault of ours, which no explanation should hide."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    codes = [frame.f_code for frame in frames if frame.f_code.co_name != "__getattr__"]
    path = Path(codes[-1].co_filename) if codes else _PACKAGE
    return path.is_relative_to(_PACKAGE)
