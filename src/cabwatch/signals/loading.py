"""Opening a model: a folder, or the zero-shot one, which is built and cached on first use."""

import os
from pathlib import Path

from cabwatch import behaviours
from cabwatch.alerts.observation import SignalSpec
from cabwatch.alerts.settings import AlertSettings, SettingsLike
from cabwatch.inference.manifest import MANIFEST, ZERO_SHOT
from cabwatch.perception.checkpoint import WEIGHTS
from cabwatch.progress import log
from cabwatch.signals.model import Model
from cabwatch.signals.observer import BUILT_IN_SPECS
from cabwatch.signals.recognizer import Classifier, Recognizer
from cabwatch.signals.zero_shot import zero_shot_folder
from cabwatch.storage import PathLike

ModelLike = Model | PathLike


def load(
    model: ModelLike = ZERO_SHOT,
    threads: int | None = None,
    fast: bool = False,
    settings: SettingsLike = None,
    device: str = "cpu",
) -> Model:
    """Open a model folder or `"zero-shot"`, to run on `threads` cores (all of them by default).

    With `fast`, an `edge` model takes a smaller frame: quicker, and a little less accurate.
    The zero-shot model also knows the behaviours that `settings` describe. A folder with
    SigLIP 2's own files stands for it, where there is no network.
    """
    if isinstance(model, Model):
        return model
    folder, settings = Path(model), AlertSettings.of(settings)
    if not (folder / MANIFEST).exists():
        if os.fspath(model) == ZERO_SHOT:
            folder = zero_shot_folder(None, settings.described, threads)
        elif (folder / WEIGHTS).exists():
            folder = zero_shot_folder(folder, settings.described, threads)
    opened = Model(folder, threads, fast, device)
    if warning := opened.manifest.parent and opened.manifest.parent.warning:
        log.warning(f"{opened.name}: {warning}")
    labels = dict.fromkeys((*opened.classes, *map(behaviours.other_side, opened.classes)))
    settings.check_names([SignalSpec("model", tuple(labels)), *BUILT_IN_SPECS])
    return opened


def as_classifier(
    model: Recognizer | PathLike, threads: int | None = None, settings: SettingsLike = None
) -> Classifier:
    if isinstance(model, Classifier):
        return model
    return (
        Classifier(model)
        if isinstance(model, Recognizer)
        else load(model, threads, settings=settings)
    )
