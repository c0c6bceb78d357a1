"""What a model records of the model and the labels that it was made from."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic.dataclasses import dataclass

KEPT = 0.9
"""The share of what its parent gets right in a class that a model must get right too."""


@dataclass(frozen=True)
class BeforeAndAfter:
    """How many of one class's frames or spans the parent gets right, and how many its child."""

    total: int
    before: int
    after: int

    @property
    def is_worse(self) -> bool:
        """The loss of one may be chance, unless it was the only one."""
        return self.after < KEPT * self.before and (self.before - self.after > 1 or not self.after)


def compare(
    classes: Sequence[str], labels: Sequence[str], before: Iterable[str], after: Iterable[str]
) -> dict[str, BeforeAndAfter]:
    """Each class that has frames, from the two models' guesses."""
    total = Counter(labels)
    was, now = (
        Counter(label for label, guess in zip(labels, guesses, strict=True) if label == guess)
        for guesses in (before, after)
    )
    return {n: BeforeAndAfter(total[n], was[n], now[n]) for n in classes if total[n]}


def worse_in(by_class: Mapping[str, BeforeAndAfter]) -> tuple[str, ...]:
    return tuple(name for name, one in by_class.items() if one.is_worse)


@dataclass(frozen=True)
class Parent:
    """The model that this one was adapted or distilled from."""

    path: str
    """`zero-shot`, or its folder as seen from this model's."""
    key: str
    """Its `Model.key`, since the folder may hold another model by now."""
    judged_by: Literal["labels", "teacher"]
    by_class: dict[str, BeforeAndAfter]
    """On held-out frames."""
    worse: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    """Classes that the parent reports, and that this model has dropped or was too seldom shown."""

    @property
    def meaning(self) -> str:
        """Of `by_class`."""
        if self.judged_by == "labels":
            return "Before is its parent, and after is this model, on held-out labelled frames."
        return "Before is its teacher, whose guesses for held-out footage are taken as right."

    @property
    def warning(self) -> str | None:
        """What anyone who relies on the model should know first."""
        faults = [f"is less often right on {', '.join(self.worse)}"] * bool(self.worse)
        faults += [f"will miss {', '.join(self.lost)}"] * bool(self.lost)
        if not faults:
            return None
        name = Path(self.path).name
        return f"This model is worse than its parent, {name}: it {', and '.join(faults)}."


@dataclass(frozen=True)
class LabelSource:
    """Where its labelled frames were, and how they were read, so that a student learns them too."""

    path: str
    """As seen from the model's folder."""
    view: str | None = None
    rate: float | None = None
    region: str | None = None
    stream: int | None = None


def relative(path: Path, folder: Path) -> str:
    """So that the two can be moved together."""
    with suppress(ValueError):  # Windows has no path from one drive to another.
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()
