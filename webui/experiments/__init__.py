"""Faults, forks, sweeps, stepping and trying a tool: all plugins and wrappers around a turn."""
