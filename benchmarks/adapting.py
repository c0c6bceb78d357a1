"""`adapt` with 3 frames a class of each unseen driver, scored on that driver's other frames.

Near-duplicates of the frames used are left out. The draws run in torch, and are not exported.
"""

import copy
from pathlib import Path

import numpy as np
import torch
from folds import FOLDS, each_fold, parser

from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset
from cabwatch.engine.adaptation import correct
from cabwatch.engine.batches import class_numbers, read_batches
from cabwatch.engine.heads import Roles
from cabwatch.engine.job import Job
from cabwatch.engine.saving import restore
from cabwatch.methods.registry import REGISTRY

SHOTS, DRAWS = 3, 5


@torch.no_grad()
def errors(parent, classes, frames) -> np.ndarray:
    """For each draw: the frames scored, and how many are wrong before and after."""
    features = read_batches(parent, frames, parent.size, "Reading features", parent.features)
    labels, counts = class_numbers(frames, classes), []
    guesses = parent.head(features).argmax(dim=1)
    for seed in range(DRAWS):
        shots = splits.draw(frames, SHOTS, seed)
        job = Job(splits.Split((), shots, (), "frame"), classes, Path(), seed)
        before = [classes[guesses[frames.index(frame)]] for frame in shots]
        child = correct(copy.deepcopy(parent), "", job, before, Roles()).network
        new = ~fingerprints.resembles(fingerprints.stack(frames), fingerprints.stack(shots))
        wrong = [(one.head(features).argmax(dim=1) != labels)[new].sum() for one in (parent, child)]
        counts.append([new.sum(), *wrong])
    return np.array(counts)


def main() -> None:
    arguments, by_fold = parser(__doc__).parse_args(), []
    for number, model, frames in each_fold(arguments):
        blank = REGISTRY[model.manifest.method].module.create_network(model.manifest)
        parent = restore(blank, model.folder).to(memory_format=torch.channels_last)
        frames, counts = fingerprints.verify(Dataset(Path(), tuple(frames))).frames, []
        for driver in FOLDS[number]:
            counts.append(errors(parent, model.classes, [f for f in frames if f.driver == driver]))
            scored, before, after = counts[-1].sum(axis=0)
            print(f"  {driver}: {before / scored:.1%} wrong, then {after / scored:.1%}")
        total = np.sum(counts, axis=0)
        by_fold.append(100 * total[:, 1:] / total[:, :1])
        print(f"fold {number}: {by_fold[-1].mean(axis=0).round(1)}% wrong before and after")
    draws = np.mean(by_fold, axis=0)
    print(f"mean {draws.mean(axis=0).round(1)}%, over draws {draws.std(axis=0, ddof=1).round(1)}")


if __name__ == "__main__":
    main()
