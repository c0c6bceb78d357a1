"""Pseudo-labels for footage with the wheel on the other side than in training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cabwatch import behaviours
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.media.images import encode_jpeg, read_image
from cabwatch.signals.model import Model
from cabwatch.storage import atomic_write, digest
from cabwatch.training.pseudo_labels import PseudoLabels, pseudo_label


def pseudo_label_mirrored(
    model: Model, footage: Dataset, work: Path, accepted: Sequence[str] = ()
) -> PseudoLabels:
    """The model sees flipped copies. Frames stay as recorded, and labels name the real hand."""
    footage, originals = fingerprints.verify(footage, model.threads), dict[Path, Frame]()
    for frame in footage.frames:
        path = work / digest("mirrored", frame.path.parent) / f"{digest(frame.path.name)}.jpg"
        with atomic_write(path) as draft:
            draft.write_bytes(encode_jpeg(read_image(frame.path)[:, ::-1], 92))
        originals[path] = frame
    flipped = tuple(replace(frame, path=path) for path, frame in originals.items())
    labelled = pseudo_label(model, replace(footage, frames=flipped), work, accepted)
    classes = list(model.classes)
    other = {n: side if (side := behaviours.other_side(n)) in classes else n for n in classes}
    return PseudoLabels(
        [replace(originals[frame.path], label=other[frame.label]) for frame in labelled.frames],
        labelled.probabilities[:, [classes.index(other[name]) for name in classes]],
        [replace(one, x=max(0, 1 - one.x - one.width)) for one in labelled.regions],
        labelled.unseen,
    )
