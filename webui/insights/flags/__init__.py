"""The flag that a tool's result is shown with: its facts, else a guess, unless the user decided."""

from .corrections import Correction, Corrections, Decision, Dismissal, Finding, StandIn, pattern_of
from .reading import flag_of, flagged, observations_in, with_flags

__all__ = [
    "Correction",
    "Corrections",
    "Decision",
    "Dismissal",
    "Finding",
    "StandIn",
    "flag_of",
    "flagged",
    "observations_in",
    "pattern_of",
    "with_flags",
]
