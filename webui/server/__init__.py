"""Serves one folder's projects: the HTTP API behind its guard, the lessons and `doctor`."""
