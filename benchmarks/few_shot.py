"""`train --method accurate --shots N` on unseen drivers, over seeded draws.

Both backbones are frozen, so each frame goes through them once, and no draw is exported.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from folds import FOLDS

import cabwatch
from cabwatch.data import fingerprints, splits
from cabwatch.engine.batches import class_numbers, read_batches
from cabwatch.methods import accurate, parts


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--shots", type=int, nargs="+", default=[10, 30])
    options.add_argument("--draws", type=int, default=5)
    arguments = options.parse_args()
    dataset = fingerprints.verify(cabwatch.read_dataset(arguments.data))
    network = parts.Parts(accurate.BACKBONE, len(dataset.classes)).eval()
    patches = read_batches(
        network, dataset.frames, network.size, "Reading patches", network.patches
    )
    embeddings = network.add_vote().features(dataset.frames)
    rows = {frame: row for row, frame in enumerate(dataset.frames)}
    labels = class_numbers(dataset.frames, dataset.classes)

    @torch.no_grad()
    def accuracies(shots: int, seed: int) -> Iterator[float]:
        for drivers in FOLDS.values():
            split = splits.few_shot(splits.split(dataset, drivers, seed=seed), shots, seed)
            used, test = (torch.tensor([rows[f] for f in own]) for own in (split.used, split.test))
            network.fit(patches[used], embeddings[used], labels[used], len(split.validation), seed)
            own = torch.cat([network.aggregate(patches[some]) for some in test.split(32)])
            logits = network.head(network.join(own, embeddings[test]))
            yield (logits.argmax(dim=1) == labels[test]).float().mean().item()

    for shots in arguments.shots:
        scores = 100 * np.array([list(accuracies(shots, seed)) for seed in range(arguments.draws)])
        print(
            f"{shots} a class, unseen drivers: {scores.mean():.1f}%, standard deviation over draws "
            f"{scores.mean(axis=1).std(ddof=1):.1f}; folds {scores.mean(axis=0).round(1)}; "
            f"first draw {scores[0].round(1)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
