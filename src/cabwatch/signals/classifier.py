"""The signals that a model gives: one for its classes, and one for each independent class."""

import numpy as np

from cabwatch import behaviours
from cabwatch.alerts.observation import Scores, SignalSpec
from cabwatch.media.resizing import resize
from cabwatch.signals.base import FrameState, Signal
from cabwatch.signals.following import Follower
from cabwatch.signals.model import Model
from cabwatch.signals.person_map import DriverCropper
from cabwatch.signals.recognizer import Classifier, Prediction
from cabwatch.signals.routing import SHORTEST, Router
from cabwatch.signals.skipping import SkipUnchanged


def classifier_signals(model: Classifier, mirror: bool) -> list[Signal]:
    main = ClassifierSignal(model, mirror)
    signals: list[Signal] = [main]
    signals += [IndependentClass(main.names[name], main.spec) for name in model.independent]
    if unreported := tuple(main.names[name] for name in model.unreported):
        signals.append(UnreportedClasses(unreported))
    return signals


class ClassifierSignal:
    def __init__(self, model: Classifier, mirror: bool) -> None:
        self._model, self._mirror = model, mirror
        self._cropper = DriverCropper(model.classify) if model.crops else None
        self._router: Router | Follower | None = None
        if isinstance(model, Model) and model.follows_driver:
            self._router = (Router if model.is_siglip else Follower)(model, mirror)
        # A user's own recognizer may keep state, so it is given every frame.
        is_ours = isinstance(model, Model) or model.crops
        self._skipping = SkipUnchanged(self._cropper or model.predict) if is_ours else None
        # In a mirror, a right hand looks like a left one.
        self.names = names = {n: behaviours.other_side(n) if mirror else n for n in model.classes}
        self._apart = {*model.independent, *model.unreported}
        labels = tuple(names[name] for name in names if name not in self._apart)
        quiet = tuple(names[name] for name in model.quiet)
        self.spec = SignalSpec(
            "model",
            labels,
            names[model.safe_class],
            quiet,
            shortest=SHORTEST if self._router else {},
        )

    def __call__(self, frame: FrameState) -> Scores:
        raw = self._router(frame) if self._router else self._predict(frame)
        scores = {self.names[name]: share for name, share in raw.probabilities.items()}
        frame.prediction = Prediction.of(scores, raw.cannot_see) if self._mirror else raw
        frame.cannot_see = raw.cannot_see
        total = sum(scores[name] for name in self.spec.labels) if self._apart else 1
        return {name: scores[name] / total for name in self.spec.labels}

    def _predict(self, frame: FrameState) -> Prediction:
        pixels = resize(frame.pixels, self._model.size)
        pixels = np.ascontiguousarray(pixels[:, ::-1]) if self._mirror else pixels
        raw = self._skipping(pixels, frame.t) if self._skipping else self._model.predict(pixels)
        if self._cropper and (crop := self._cropper.region):
            left = 1 - crop.x - crop.width if self._mirror else crop.x
            frame.box = (left, crop.y, left + crop.width, crop.y + crop.height)
        return raw


class UnreportedClasses:
    """Classes that would give false events, and hide true ones, if they were among the rest."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self.spec = SignalSpec("model.unreported", labels, unreported=True)

    def __call__(self, frame: FrameState) -> Scores:
        assert frame.prediction
        return {name: frame.prediction.probabilities[name] for name in self.spec.labels}


class IndependentClass:
    """A behaviour that is weighed against safe driving alone, so it hides no other."""

    def __init__(self, label: str, main: SignalSpec) -> None:
        self.spec, self._safe = (
            SignalSpec(f"model.{label}", (label,), shortest=main.shortest),
            str(main.safe),
        )

    def __call__(self, frame: FrameState) -> Scores:
        assert frame.prediction
        (label,), scores = self.spec.labels, frame.prediction.probabilities
        return {label: scores[label] / (scores[label] + scores[self._safe])}
