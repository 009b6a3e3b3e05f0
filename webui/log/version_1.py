"""Upgrades what release 0.1.0 stored, which kept some facts only in the words of a message.

The database's migration and the import of a version 1 export both call `upgrade`. It works on an
entry's JSON, so that it does not depend on today's classes.
"""

from typing import Any

_HELD_BACK = "was not run: no result is recorded for these arguments, and live calls are off."
_CASES = {
    "AuthenticationError": ("OPENAI_API_KEY", "no_key"),
    "ModelNotFoundError": ("--model", "own_model"),
    "BadRequestError": ("ReActAgent", "no_tools"),
    "NoAnswerError": ("max_output_tokens", "token_limit"),
    "UnreadableReplyError": ("max_reasks", "asked_again"),
}
"""For each error, a word that only one of its remedies held, and the case that it stood for."""


def upgrade(entry: Any) -> None:
    """Adds the missing fields in place. A newer or a malformed entry is left as it is."""
    match entry:
        case {"kind": "tool_finished", "response": response}:
            upgrade(response)
        case {"kind": "compaction_failed", "failure": failure}:
            _add_case(failure)
        case {"turnscope": dict(details)}:
            _add_case(details.get("failure"))
            if isinstance(observations := details.get("observations"), list):
                for observation in observations:
                    _add_injection(observation)


def _add_injection(observation: Any) -> None:
    match observation:
        case {"origin": "injected", "text": str(text)} if "injection" not in observation:
            # An error callback may have replaced the text, so the traceback comes first.
            cause = str(observation.get("traceback") or text)
            if _HELD_BACK in cause:
                injection = "held_back"
            elif observation.get("traceback") or observation.get("value") is None:
                injection = "error" if "ConnectionError" in cause else "timeout"
            else:
                injection = "empty" if observation.get("outcome") == "empty" else "text"
            observation["injection"] = injection


def _add_case(failure: Any) -> None:
    match failure:
        case {"errorType": str(error), "remedy": str(remedy)} if error in _CASES:
            word, case = _CASES[error]
            if word in remedy:
                failure.setdefault("case", case)
