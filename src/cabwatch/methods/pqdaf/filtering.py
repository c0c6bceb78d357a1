"""Choosing the scorer and the threshold that decide which generated frames are kept."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cabwatch.alerts.settings import SettingsLike
from cabwatch.data.splits import Split
from cabwatch.engine.devices import for_graphs
from cabwatch.errors import InputError
from cabwatch.inference.manifest import MANIFEST, ZERO_SHOT
from cabwatch.methods.pqdaf.scoring import ClassifierScorer, OwnScorer, Scorer, ShotsScorer
from cabwatch.methods.pqdaf.settings import NO_FILTER, SHOTS, ScorerLike
from cabwatch.methods.pqdaf.vlm import VlmScorer
from cabwatch.signals.loading import load


@dataclass(frozen=True)
class Filter:
    """With no scorer, every frame is kept."""

    scorer: Scorer | None = None
    threshold: float | None = None
    """The least score. None gives each class a threshold of its own, which half of it passes."""


def open_filter(
    scorer: ScorerLike,
    threshold: float | None,
    classes: Sequence[str],
    threads: int,
    settings: SettingsLike = None,
) -> Callable[[Split], Filter]:
    """The filter for a draw of shots. A wrong name is refused now, before any long work."""
    opened: Scorer
    if callable(scorer):
        opened = OwnScorer(scorer)
    elif not isinstance(scorer, str | os.PathLike):
        raise InputError("A scorer is a name, a folder, or a function of an image and a class.")
    elif scorer == NO_FILTER:
        if threshold:
            raise InputError("A threshold needs a scorer. Choose another --scorer than none.")
        return lambda _: Filter()
    elif scorer == SHOTS:
        return lambda shots: Filter(ShotsScorer(shots), threshold)
    elif str(scorer) == ZERO_SHOT or (Path(scorer) / MANIFEST).exists():
        model = load(scorer, threads, settings=settings, device=for_graphs())
        opened = ClassifierScorer(model, classes)
    else:
        opened = VlmScorer(str(scorer))
    return lambda _: Filter(opened, opened.threshold if threshold is None else threshold)
