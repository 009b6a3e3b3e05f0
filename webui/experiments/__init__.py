"""Faults, stepping and replay, behind one hook for a model call and one for a tool call."""
