"""A model's guesses for unlabelled footage."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cabwatch.api.predicting import predict
from cabwatch.api.waiting import announce
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.errors import InputError
from cabwatch.progress import log, track, warn_of
from cabwatch.runtime.model import Model
from cabwatch.runtime.visibility import ADVICE
from cabwatch.storage import whole

_CHUNK = 128
_REASONS = (None, *ADVICE)


@dataclass(frozen=True)
class Guesses:
    frames: list[Frame]
    """Each labelled with the best guess."""
    probabilities: np.ndarray


def guess(model: Model, footage: Dataset, memory: Path, forgiven: Sequence[str] = ()) -> Guesses:
    """Leaves out frames that the model cannot see, unless the reason is `forgiven`.

    Answers are kept in the folder `memory`, so that a killed run need not ask again.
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
    digest = hashlib.sha256(repr((model.manifest, model.settings)).encode())
    for frame in frames:
        digest.update(frame.path.read_bytes())
    if not (path := memory / f"{digest.hexdigest()[:24]}.npy").exists():
        rows = []
        for result in predict(model, [frame.path for frame in frames]):
            if (seen := result.prediction) is None:
                raise InputError(f"{result.file}: {result.error}")
            rows.append([*seen.probabilities.values(), _REASONS.index(seen.cannot_see)])
        with whole(path) as draft:
            np.save(draft, rows)
    return np.load(path)
