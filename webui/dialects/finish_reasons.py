"""What each provider's finish reasons mean. One that is not listed never counts as success."""

import re
from enum import Enum


class Ending(Enum):
    """Each value is a pattern for the whole reason, in lower case."""

    WHOLE = (
        "stop|stop_sequence|end_turn|eos|eos_token|normal|completed?"
        "|tool_calls?|tool_use|function_call"
    )
    TOKEN_LIMIT = "length|max_tokens|max_output_tokens|model_length"
    PAUSED = "pause_turn|compaction"
    QUEUED = "queued|in_progress"
    CONTEXT_FULL = "model_context_window_exceeded"
    MALFORMED_CALL = ".*(malformed_function_call|unexpected_tool_call)"
    FILTERED = (
        "(image_)?(content_filter|safety|sensitive|recitation|prohibited_content|refusal"
        "|blocklist|spii|model_armor).*"
    )
    BROKEN = "error|abort|failed|cancelled|network_error|insufficient_system_resource"
    UNKNOWN = ".*"


def ending_of(reason: str) -> Ending:
    return next(each for each in Ending if re.fullmatch(each.value, reason, re.DOTALL))
