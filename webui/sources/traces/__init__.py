"""Receives OpenTelemetry spans and log records, and reads each trace as a turn."""
