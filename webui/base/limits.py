"""How large things may be. Each limit is well above what people bring."""

MAX_MESSAGE_CHARS = 8_000_000
"""Four pasted 2 MB logs; more than any context window holds."""

MAX_SOCKET_BYTES = 8 * MAX_MESSAGE_CHARS
"""One message from the page: a field that is as long as a message, however JSON escapes it."""

MAX_UPLOAD_BYTES = 20 * 2**20
"""What the large providers accept for one image."""

MAX_REPLY_BYTES = 32 * 2**20
"""One model reply, or one line of its stream: fifty times the longest that a model writes."""

MAX_IMPORT_BYTES = 512 * 2**20
"""Room for a session of 100,000 events with its requests."""

MAX_TOOL_RESULT_CHARS = 200_000
"""About 50,000 tokens. A longer result is shortened, and says so."""

MAX_VALUE_DEPTH = 64
"""Nesting of a tool result or state value, well inside what the JSON libraries parse."""

MAX_AGENT_DEPTH = 64
"""Transfers and agent tools inside one another, well inside Python's recursion limit."""

SUMMARISED_FILE_CHARS = 20_000
"""What a summariser reads of an attached text: it must fit even when the context was full."""

MAX_RUNS = 20_000
"""In one table of cases. A few kilobytes of each run stay in memory."""
