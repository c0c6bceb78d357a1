"""A model's guesses for unlabelled footage."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from cabwatch.api.predicting import predict
from cabwatch.api.waiting import announce
from cabwatch.cache import kept_array
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.errors import InputError
from cabwatch.media.images import prepare
from cabwatch.progress import log, track, warn_of
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Prediction
from cabwatch.runtime.visibility import ADVICE

_CHUNK = 128
_REASONS = (None, *ADVICE)


@dataclass(frozen=True)
class Guesses:
    frames: list[Frame]
    """Each labelled with the best guess."""
    probabilities: np.ndarray


def guess(model: Model, footage: Dataset, memory: Path, forgiven: Sequence[str] = ()) -> Guesses:
    """Leaves out frames that the model cannot see, unless the reason is `forgiven`.

    Answers are kept in the folder `memory`, so that a killed run need not ask again. Frames cut
    from a video are there too, in a folder for each.
    """
    footage = fingerprints.verify(footage, model.threads)
    warn_of(footage.problems)
    if not (frames := footage.frames):
        raise InputError(f"{footage.source}: no frame can be read.")
    announce(model, len(frames), "A lower --max-frames shortens that.")
    chunks = [frames[start : start + _CHUNK] for start in range(0, len(frames), _CHUNK)]
    answers = np.concatenate(
        [_answers(model, chunk, memory) for chunk in track(chunks, "Labelling", len(chunks))]
    )
    probabilities, reasons = answers[:, :-1], [_REASONS[int(n)] for n in answers[:, -1]]

    seen = np.array([reason is None or reason in forgiven for reason in reasons])
    if not seen.all():
        unseen = [str(reason) for reason, kept in zip(reasons, seen, strict=True) if not kept]
        main = max(set(unseen), key=unseen.count)
        message = f"The model cannot see {len(unseen):,} of {len(frames):,} frames ({main})."
        if not seen.any():
            raise InputError(f"{message} {ADVICE[main]}")
        log.warning(f"{message} They are left out.")
    labels = [model.classes[number] for number in probabilities.argmax(axis=1)]
    chosen = [replace(frames[n], label=labels[n]) for n in np.flatnonzero(seen)]
    return Guesses(chosen, probabilities[seen])


def _answers(model: Model, frames: Sequence[Frame], memory: Path) -> np.ndarray:
    """A row for each frame: its probabilities, then the number of its reason for not seeing."""
    digest = hashlib.sha256(model.key.encode())
    for frame in frames:
        digest.update(frame.path.read_bytes())
    return kept_array(
        memory / f"{digest.hexdigest()[:24]}.npy",
        lambda: [
            [*seen.probabilities.values(), _REASONS.index(seen.cannot_see)]
            for folder, own in groupby((frame.path for frame in frames), lambda file: file.parent)
            for seen in _predict(model, list(own), folder.is_relative_to(memory))
        ],
    )


def _predict(model: Model, files: Sequence[Path], one_camera: bool) -> Iterator[Prediction]:
    if one_camera and model.settings.crops:  # One crop serves many frames, in half the time.
        yield from map(model.follow(), (prepare(file, model.size) for file in files))
        return
    for result in predict(model, files):
        if result.prediction is None:
            raise InputError(f"{result.file}: {result.error}")
        yield result.prediction
