"""Pseudo-labels: a model's predictions for unlabelled footage."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from cabwatch.alerts.observation import ADVICE
from cabwatch.cache import CACHE, cached_map, content_key
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.errors import InputError
from cabwatch.media.images import prepare
from cabwatch.media.view import WHOLE_VIEW, Region
from cabwatch.prediction.predict import predict
from cabwatch.progress import warn_of
from cabwatch.signals.driver import DriverTracker
from cabwatch.signals.model import Model
from cabwatch.signals.person_map import DriverCropper
from cabwatch.signals.recognizer import Prediction

_CHUNK = 128
_REASONS = (None, *ADVICE)


@dataclass(frozen=True)
class PseudoLabels:
    frames: list[Frame]
    """Each labelled with the best guess."""
    probabilities: np.ndarray
    regions: list[Region]
    """The driver's part of each frame, for a model that follows them. Otherwise all of it."""
    unseen: list[str]
    """The reason for each frame that was left out."""


def pseudo_label(
    model: Model, footage: Dataset, work: Path, accepted: Sequence[str] = ()
) -> PseudoLabels:
    """Leaves out frames that the model cannot see, unless the reason is `accepted`.

    Answers are kept in the folder `work`, so that a killed run need not ask again. Frames cut
    from a video are there too, in a folder for each.
    """
    footage = fingerprints.verify(footage, model.threads)
    warn_of(footage.problems)
    frames = footage.frames
    rows = cached_map(
        partial(_predict_rows, model, work),
        [(model.key.encode() + content_key(frame.path), frame.path) for frame in frames],
        work / CACHE,
        "Labelling",
        _CHUNK,
    )
    answers = np.frombuffer(b"".join(rows)).reshape(len(rows), 5 + len(model.classes))
    reasons = [_REASONS[int(number)] for number in answers[:, 0]]
    visible = np.flatnonzero([reason is None or reason in accepted for reason in reasons])
    regions, probabilities = answers[visible, 1:5], answers[visible, 5:]
    guesses = zip(visible, probabilities.argmax(axis=1), strict=True)
    return PseudoLabels(
        [replace(frames[index], label=model.classes[guess]) for index, guess in guesses],
        probabilities,
        [Region(*one) for one in regions.tolist()],
        [reason for reason in reasons if reason and reason not in accepted],
    )


def _predict_rows(model: Model, work: Path, files: Sequence[Path]) -> Iterator[bytes]:
    """For each frame: the number of its reason for not seeing, its region and its probabilities."""
    for folder, own in groupby(files, lambda file: file.parent):
        for one, region in _predict(model, list(own), folder.is_relative_to(work)):
            row = [_REASONS.index(one.cannot_see), *astuple(region), *one.probabilities.values()]
            yield np.array(row, float).tobytes()


def _predict(
    model: Model, files: Sequence[Path], one_camera: bool
) -> Iterator[tuple[Prediction, Region]]:
    if model.follows_driver:
        driver = DriverTracker(model.faces) if one_camera else None
        for number, pixels in enumerate(map(model.prepare, files)):
            if driver:  # A face that is turned or covered is then cropped where it last was.
                driver.update(pixels, number)
            crops = model.crop_driver(pixels, driver)
            outputs = [model.graph(one[None]) for one in crops.pixels]
            yield model.combine(pixels, outputs, crops.driver), crops.regions[-1]
    elif one_camera and model.crops:  # One crop serves many frames, in half the time.
        cropper = DriverCropper(model.classify)
        yield from ((cropper(prepare(file, model.size)), WHOLE_VIEW) for file in files)
    else:
        for result in predict(model, files):
            if result.prediction is None:
                raise InputError(f"{result.file}: {result.error}")
            yield result.prediction, WHOLE_VIEW
