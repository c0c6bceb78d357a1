"""Whether pose and objects add anything to `accurate`, on unseen drivers.

`accurate` is trained once for each fold, without its refit. It is then KiD3's encoder, and it
also votes with a model of scenes alone, whose weight is chosen on validation drivers.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch

import cabwatch
from cabwatch.data.fingerprints import verify
from cabwatch.engine.batches import class_numbers
from cabwatch.engine.job import Job
from cabwatch.methods import kid3
from cabwatch.studies import protocols, scores
from cabwatch.studies.experiment import Experiment

WEIGHTS = (0, 0.1, 0.2, 0.35, 0.5, 0.75, 1)


def logits_of(job: Job) -> dict[str, torch.Tensor]:
    split, scenes = job.split, kid3.Scenes(job.settings, job.split.train)
    vision, words = kid3.fit_vision(job)[0], len(scenes.settings.words)
    known, unknown = (
        [vision.embed(frames), *scenes.inputs(frames)]
        for frames in ((*split.train, *split.validation), split.test)
    )
    whole, *_ = kid3.join(job, words, known)
    blind = replace(job.settings, vision=False)
    voter, _, votes = kid3.join(
        replace(job, settings=blind, checkpoints=job.checkpoints / "blind"), words, known
    )
    own, held_out = map(vision.network.head, (unknown[0], known[0][len(split.train) :]))
    labels = class_numbers(split.validation, job.classes)
    weight = max(
        WEIGHTS, key=lambda w: ((held_out + w * torch.from_numpy(votes)).argmax(1) == labels).sum()
    )
    return {
        "alone": own,
        "joined": whole(*unknown),
        "voting": own + weight * voter(*unknown),
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path, help="a folder for checkpoints, from which it resumes")
    arguments = options.parse_args()
    data, answers = verify(cabwatch.read_dataset(arguments.data)), defaultdict(list)
    experiment = Experiment("kid3", cabwatch.KiD3Settings(encoder="accurate"))
    for fold in protocols.unseen_drivers(data, 1, 4):
        for name, logits in logits_of(
            experiment.job(fold, data.classes, arguments.work / fold.name)
        ).items():
            answers[name].append((fold.split.test, logits.argmax(1).numpy()))
    alone = scores.Tally(data.classes, answers["alone"])
    for name, own in answers.items():
        tally, folds = (
            scores.Tally(data.classes, own),
            [scores.Tally(data.classes, [one]) for one in own],
        )
        print(f"{name:8}{tally.value():7.1%}", scores.points(tally.lead(alone)), end="; by fold ")
        print(*(f"{one.value():.1%}" for one in folds))


if __name__ == "__main__":
    main()
