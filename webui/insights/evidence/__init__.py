"""Says of each figure in an answer whether it is found, derived, not traced, or different."""

from .checking import check_figures, has_amount, states_figure, unsupported_figures
from .figure import Figure, FigureReason, Source, Span, Standing, Term
from .passages import Passage

__all__ = [
    "Figure",
    "FigureReason",
    "Passage",
    "Source",
    "Span",
    "Standing",
    "Term",
    "check_figures",
    "has_amount",
    "states_figure",
    "unsupported_figures",
]
