"""Runs an app of the real google-adk package on ADK's own Runner, and writes down what happens."""
