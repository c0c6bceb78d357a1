"""Frames in, events out: for a program that owns the camera."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cabwatch import behaviours
from cabwatch.errors import InputError
from cabwatch.media.images import ImageLike, read_image
from cabwatch.media.pixels import to_rgb
from cabwatch.media.resizing import resize
from cabwatch.media.view import Region, RegionLike
from cabwatch.monitor.events import Event
from cabwatch.monitor.freezing import FreezeDetector
from cabwatch.monitor.policy import Policy
from cabwatch.monitor.settings import AlertSettings, SettingsLike
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Prediction, Recognizer
from cabwatch.storage import PathLike


class Monitor:
    """Follows one camera. Events are timed in seconds from the first call.

    An alert comes out with `ongoing` set when it fires and each time its level rises, and so does
    a `cannot_see` when it begins. Every event comes out once more, without, when it has ended.
    """

    def __init__(
        self,
        model: Recognizer | PathLike,
        settings: SettingsLike = None,
        *,
        region: RegionLike | None = None,
        mirror: bool = False,
    ) -> None:
        self.model = model = model if isinstance(model, Recognizer) else Model(Path(model))
        self.prediction: Prediction | None = None
        """For the latest frame."""
        self._region = None if region is None else Region.of(region)
        self._mirror = mirror
        self._names = {n: behaviours.other_side(n) if mirror else n for n in model.classes}
        classes, safe = list(self._names.values()), self._names[model.safe_class]
        quiet = [self._names[name] for name in model.quiet] if isinstance(model, Model) else []
        self._policy = Policy(classes, safe, AlertSettings.of(settings), quiet)
        self._predict = model.follow() if isinstance(model, Model) else model.predict
        self._freezing = FreezeDetector()
        self._origin: float | None = None

    def update(
        self, frame: ImageLike, t: float, pixel_format: str = "rgb", speed_kmh: float | None = None
    ) -> list[Event]:
        """Take the frame from time `t`, in seconds on any clock that does not run backwards."""
        if isinstance(frame, np.ndarray):
            pixels = to_rgb(frame, pixel_format)
        else:
            pixels = read_image(frame, None if self._region else self.model.size)
        if self._region:
            pixels = self._region.crop(pixels)
        small = resize(pixels, self.model.size)
        seen = self._predict(np.ascontiguousarray(small[:, ::-1]) if self._mirror else small)
        if self._mirror:  # In a mirror, a right hand looks like a left one.
            own_hands = {self._names[name]: share for name, share in seen.probabilities.items()}
            seen = Prediction.of(own_hands, seen.cannot_see)
        t = self._elapsed(t)
        if self._freezing.update(pixels, t) and seen.cannot_see not in {"dark", "covered"}:
            seen = replace(seen, cannot_see="frozen")
        self.prediction = seen
        return self._policy.update(t, seen, speed_kmh)

    def wait(self, t: float) -> list[Event]:
        """Say that it is now `t` and no frame has come, so that `no_signal` is raised on time."""
        return self._policy.wait(self._elapsed(t))

    def close(self, t: float | None = None) -> list[Event]:
        """End whatever is open, at `t` or at the last frame."""
        return self._policy.close(None if t is None else self._elapsed(t))

    def _elapsed(self, t: float) -> float:
        if not np.isfinite(t):
            raise InputError(f"A frame's time must be a number of seconds, not {t}.")
        if self._origin is None:
            self._origin = float(t)
        return float(t) - self._origin
