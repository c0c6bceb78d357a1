"""Scoring a model on labelled frames that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cabwatch import behaviours
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.reading import DataLike, read_dataset, view_for
from cabwatch.errors import InputError, Problem
from cabwatch.inference.lineage import compare
from cabwatch.media.view import RegionLike
from cabwatch.metrics.classification import score
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.results import Evaluation, Mistake
from cabwatch.metrics.split_names import SplitName, name_split
from cabwatch.prediction.predict import predict
from cabwatch.progress import log, track, warn_of
from cabwatch.report.evaluation import check_out, write_evaluation
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.signals.parents import parent_of
from cabwatch.storage import PathLike

_MISTAKES = 24


def evaluate(
    model: ModelLike,
    data: DataLike,
    out: PathLike | None = None,
    *,
    drivers: str | Sequence[str] = (),
    include_seen: bool = False,
    view: str | None = None,
    rate: float | None = None,
    region: RegionLike | None = None,
    note: str | None = None,
    parent: ModelLike | bool = True,
) -> Evaluation:
    """Score a model on `data`, or on some `drivers` in it. With `out`, write a report there.

    Videos are sampled as `read_dataset` does it, by default from the view that trained the model.
    A `parent` is scored too: by default the one that the model was made from, if there is one.
    """
    check_out(out)
    model = load(model)
    view = view or view_for(data, model.manifest.settings.get("view"))
    dataset = read_dataset(data, view=view, rate=rate, region=region, threads=model.threads)
    dataset = _choose(dataset, splits.driver_list(drivers))
    dataset, left_out, split = _unseen(model, _in_model_terms(model, dataset), include_seen)
    warn_of(dataset.problems)

    frames, cannot_see = dataset.frames, 0
    probabilities = np.empty((len(frames), len(model.classes)))
    results = track(predict(model, (f.path for f in frames)), "Predicting", len(frames))
    for row, result in enumerate(results):
        if result.prediction is None:
            raise InputError(f"{result.file}: {result.error}")
        probabilities[row] = list(result.prediction.probabilities.values())
        cannot_see += result.prediction.cannot_see is not None
    labels = np.array([model.classes.index(frame.label) for frame in frames])
    guesses, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
    wrong = np.flatnonzero(guesses != labels)
    worst = wrong[np.argsort(-confidences[wrong], kind="stable")[:_MISTAKES]].tolist()
    evaluation = Evaluation(
        **vars(score(probabilities, labels, model.classes, [frame.driver for frame in frames])),
        split=split,
        left_out=left_out,
        cannot_see=cannot_see,
        mistakes=[
            Mistake(
                str(frames[n].path),
                frames[n].driver,
                frames[n].label,
                model.classes[guesses[n]],
                float(confidences[n]),
            )
            for n in worst
        ],
        problems=dataset.problems,
    )
    if other := parent_of(model, parent):
        answers = [model.classes[guess] for guess in guesses]
        evaluation = replace(evaluation, comparison=_compare(other, model, frames, answers))
    if out is not None:
        write_evaluation(evaluation, model.name, dataset.source, Path(out), note)
    return evaluation


def _compare(
    parent: Model, model: Model, frames: Sequence[Frame], after: Sequence[str]
) -> Comparison:
    results = track(predict(parent, (f.path for f in frames)), "Asking the parent", len(frames))
    guesses = (result.prediction.label if result.prediction else "" for result in results)
    labels = [frame.label for frame in frames]
    # To a parent that does not tell hands apart, `text` is right for `text_left`.
    before = [
        label if parent.manifest.class_for(label) == guess else guess
        for label, guess in zip(labels, guesses, strict=True)
    ]
    return Comparison.of(parent.name, "frames", compare(model.classes, labels, before, after))


def _choose(dataset: Dataset, drivers: Sequence[str]) -> Dataset:
    """The named drivers, or else the data set's own test part if it has one."""
    if chosen := splits.select_drivers(dataset, drivers):
        return replace(dataset, frames=tuple(f for f in dataset.frames if f.driver in chosen))
    if test := tuple(frame for frame in dataset.frames if frame.part == "test"):
        log.info(f"Scoring the data set's test part: {len(test):,} of {len(dataset):,} frames.")
        return replace(dataset, frames=test)
    return dataset


def _in_model_terms(model: Model, dataset: Dataset) -> Dataset:
    names = {label: model.manifest.class_for(label) for label in dataset.classes}
    counts = Counter(frame.label for frame in dataset.frames)
    unknown = [label for label, name in names.items() if name is None]
    if names and len(unknown) == len(names):
        raise InputError(
            f"{dataset.source} has the classes {', '.join(unknown)}, and the model has none of "
            f"them. Its classes are {', '.join(model.classes)}."
        )
    if set(names.values()) == {behaviours.DISTRACTED} and len(names) > 1:
        log.warning("No class is recognised as safe driving: all count as distracted.")
    problems = [
        Problem(
            str(dataset.source),
            None,
            f"the model has no class {label}. Its {counts[label]:,} frames are left out.",
        )
        for label in unknown
    ]
    frames = [replace(f, label=name) for f in dataset.frames if (name := names[f.label])]
    return Dataset(dataset.source, tuple(frames), (*dataset.problems, *problems))


def _unseen(model: Model, dataset: Dataset, include_seen: bool) -> tuple[Dataset, int, SplitName]:
    """The readable frames that are fair to score, how many were not, and the split's name."""
    training = model.manifest.training
    by_driver = training.split == "driver" and not include_seen
    known = {d for d in dataset.drivers if training.excludes(d)}
    fair = tuple(f for f in dataset.frames if not (by_driver and f.driver in known))
    if left_out := len(dataset) - len(fair):
        log.info(f"Left out {left_out:,} frames of drivers that trained or validated the model.")
    dataset = fingerprints.verify(replace(dataset, frames=fair), model.threads)

    if not include_seen:
        prints = fingerprints.stack(dataset.frames)
        # A split by frame puts near-duplicates on both sides; that is what it is asked to show.
        same = fingerprints.equals if training.split == "frame" else fingerprints.resembles
        seen = same(prints, model.fingerprints)
        if seen.any():
            log.info(f"Left out {seen.sum():,} frames that repeat the model's training frames.")
        left_out += int(seen.sum())
        new = (frame for frame, repeats in zip(dataset.frames, seen, strict=True) if not repeats)
        dataset = replace(dataset, frames=tuple(new))

    if not dataset.frames:
        warn_of(dataset.problems)
        raise InputError(
            f"{dataset.source}: the model has seen all these frames, or their drivers. Train with "
            "--test-drivers, give other drivers' frames, or pass --include-seen."
            if left_out
            else f"{dataset.source} has no readable frames."
        )
    split = name_split(training, {frame.driver for frame in dataset.frames})
    return dataset, left_out, "includes seen" if include_seen else split
