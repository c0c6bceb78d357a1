"""A model's scores on a data set, with what they rest on."""

from dataclasses import dataclass

from cabwatch.errors import Problem
from cabwatch.metrics.classification import Scores
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.split_names import SplitName


@dataclass(frozen=True)
class Mistake:
    file: str
    driver: str | None
    label: str
    guess: str
    confidence: float


@dataclass(frozen=True)
class Evaluation(Scores):
    split: SplitName
    left_out: int
    """Frames not scored because the model has seen them, or their drivers."""
    cannot_see: int
    """Frames that the model would not vouch for. Their best guesses are scored all the same."""
    mistakes: list[Mistake]
    """The most confident ones."""
    problems: tuple[Problem, ...]
    comparison: Comparison | None = None
