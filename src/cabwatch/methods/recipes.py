"""The recipes that `baseline` and C-DIRA share."""

from dataclasses import replace

from cabwatch.engine.augmentation import Augmentation
from cabwatch.engine.job import Recipe
from cabwatch.methods.settings import BaselineSettings

TUNED = Recipe(
    epochs=15,
    learning_rate=1.5e-3,
    augmentation=Augmentation(
        degrees=10, shift=0.07, stretch=0, exposure=0.35, shading=0, grey=0.1, degrade=0, erase=0
    ),
)
PAPER = Recipe(
    epochs=50,
    learning_rate=1e-5,
    weight_decay=0.01,
    label_smoothing=0,
    patience=5,
    refit=0,
    min_steps=1,
    cycle=False,
    clip=None,
    augmentation=Augmentation(
        flip=0.5,
        brightness=0.2,
        degrees=0,
        zoom=(1, 1),
        shift=0,
        stretch=0,
        exposure=0,
        shading=0,
        grey=0,
        degrade=0,
        erase=0,
    ),
)
"""Section 4.3 of C-DIRA's paper."""
_TRUNK_RATE = 0.3


def trunk_rate(settings: BaselineSettings) -> float:
    """The learning rate of the pretrained layers, as a multiple of the new heads'.

    At the heads' rate, C-DIRA's trunk defeats the adversary by wrecking its pretrained features.
    `baseline` gets the same, so that a gap between the two is not one of tuning.
    """
    return _TRUNK_RATE if settings.recipe == "tuned" and not settings.learning_rate else 1.0


def recipe_for(settings: BaselineSettings, tuned: Recipe) -> Recipe:
    names = ("learning_rate", "batch_size", "label_smoothing")
    changes = {name: value for name in names if (value := getattr(settings, name)) is not None}
    return replace(PAPER if settings.recipe == "paper" else tuned, **changes)
