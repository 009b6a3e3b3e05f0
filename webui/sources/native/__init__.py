"""Runs an app that is built on Turnscope's own runtime."""
