"""Figures, and the table that they make."""

import statistics
import time
from dataclasses import dataclass

HEAD = "| Work | Turnscope | `adk web` | Ratio | Target | Met |\n|---|---|---|---|---|---|"


@dataclass
class Line:
    work: str
    ours: str
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self):
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        return (
            f"| {self.work} | {self.ours} | {self.theirs} | {self.ratio} | {self.target} | {met} |"
        )


def repeat(trial, *, most=5, budget=15):
    """The results of `most` trials, or of fewer if they have taken `budget` seconds."""
    results, deadline = [], time.monotonic() + budget
    while len(results) < most and time.monotonic() < deadline:
        results.append(trial())
    return results


def seconds(samples):
    """The median, and of how many."""
    value = statistics.median(samples)
    shown = f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
    return f"{shown} ({len(samples)})"


def megabytes(samples):
    return f"{statistics.median(samples) / 1e6:.1f} MB"


def faster(work, ours, theirs=None, *, times=None):
    """A line of two lists of seconds, where ours should be so many times less."""
    line = Line(work, seconds(ours), target=f"≥ {times}× faster" if times else "")
    if theirs:
        ratio = statistics.median(theirs) / statistics.median(ours)
        line.theirs, line.ratio = seconds(theirs), f"{ratio:,.{1 if ratio < 100 else 0}f}× faster"
        line.met = times and ratio >= times
    return line


def fraction(work, ours, theirs=None, *, show, most=None):
    """A line where ours should be at most a fraction of theirs."""
    line = Line(work, show(ours), target=f"≤ {most}×" if most else "")
    if theirs:
        ratio = statistics.median(ours) / statistics.median(theirs)
        line.theirs, line.ratio, line.met = show(theirs), f"{ratio:.2f}×", most and ratio <= most
    return line


def growth(work, large, small, *, show, of, most):
    """A line that sets one of our figures against another."""
    ratio = statistics.median(large) / statistics.median(small)
    return Line(work, show(large), "", f"{ratio:.2f}× {of}", f"≤ {most}×", ratio <= most)
