"""The log as a tree of turns, steps and entries, with one time axis for each turn."""
