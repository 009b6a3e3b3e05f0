"""Loads an app's code, and again when it is edited."""
