"""Every entry of the log, one line each, grouped by turn."""
