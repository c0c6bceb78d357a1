"""How well a scorer of PQ-DAF tells right labels from wrong ones, on real frames.

Like generated frames, they are of the shots' drivers, and 128 pixels high. Each class is offered
as many frames of other classes as of its own, so keeping all of them has a precision of 50%.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from folds import FOLDS
from sklearn.metrics import roc_auc_score

import cabwatch
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Frame
from cabwatch.media.images import encode_jpeg, prepare
from cabwatch.methods.pqdaf.filtering import open_filter

SIZE = (128, 171)
OTHER_HAND = {
    f"{what}_{own}": f"{what}_{other}"
    for what in ("text", "phone")
    for own, other in (("left", "right"), ("right", "left"))
}


def shrunk(frame: Frame, folder: str) -> Frame:
    (path := Path(folder, frame.path.name)).write_bytes(encode_jpeg(prepare(frame.path, SIZE), 95))
    return replace(frame, path=path)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path, help="the State Farm folder")
    options.add_argument("scorer")
    options.add_argument("--frames", type=int, default=20, help="of each class")
    options.add_argument("--threshold", type=float, default=0.2, help="the one for all classes")
    arguments = options.parse_args()
    torch.set_num_threads(1)
    data = fingerprints.verify(cabwatch.read_dataset(arguments.data))
    split, random = splits.split(data, FOLDS[1]), np.random.default_rng(0)
    shots = splits.few_shot(split, 10, 0)
    scorer = open_filter(arguments.scorer, None, data.classes, 1)(shots).scorer
    drawn = splits.draw([f for f in split.train if f not in shots.train], arguments.frames, 1)

    def scores(frames: list[Frame], label: str) -> list[float]:
        """An answer that is not a number never passes."""
        return [-1 if (one := scorer(f.path, label)) is None else one for f in frames]

    right, wrong, other_hand = {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        frames, began = [shrunk(frame, folder) for frame in drawn], time.process_time()
        for label in data.classes:
            others = [frame for frame in frames if frame.label != label]
            right[label] = scores([frame for frame in frames if frame.label == label], label)
            wrong[label] = scores(list(random.permutation(others)[: arguments.frames]), label)
            if label in OTHER_HAND:
                other_hand[label] = scores(
                    [f for f in frames if f.label == OTHER_HAND[label]], label
                )
    count = sum(len(one) for side in (right, wrong, other_hand) for one in side.values())
    print(f"{(time.process_time() - began) / count:.2f} s a score")

    def auc(label: str, against: dict[str, list[float]]) -> float:
        truth = [1] * len(right[label]) + [0] * len(against[label])
        return roc_auc_score(truth, right[label] + against[label])

    for label in data.classes:
        line = f"{label:15} ROC-AUC {auc(label, wrong):.2f}"
        own = {"one": arguments.threshold, "its own": np.median(right[label] + wrong[label])}
        for name, threshold in own.items():
            true, false = (
                sum(s >= max(threshold, 0) for s in side[label]) for side in (right, wrong)
            )
            precision = f"{true / (true + false):4.0%}" if true + false else "none"
            line += f"; {name}: precision {precision}, recall {true / len(right[label]):4.0%}"
        print(line + (f"; other hand {auc(label, other_hand):.2f}" if label in other_hand else ""))


if __name__ == "__main__":
    main()
