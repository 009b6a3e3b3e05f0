"""Runs turns again: forks, fault sweeps and saved tests."""
