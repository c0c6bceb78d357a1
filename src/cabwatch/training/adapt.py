"""Fitting a model to a new driver or cab, from a few labelled frames."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from cabwatch import behaviours
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset, Frame, drivers_of
from cabwatch.data.footage import FrameExtractor
from cabwatch.data.reading import DataLike
from cabwatch.engine.job import Job, Trained
from cabwatch.errors import InputError
from cabwatch.inference.folder import Provenance
from cabwatch.inference.lineage import compare
from cabwatch.inference.manifest import SIGLIP, ZERO_SHOT, Training
from cabwatch.media.view import RegionLike
from cabwatch.methods.registry import REGISTRY
from cabwatch.progress import log, track, warn_of
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.signals.parents import parent_record
from cabwatch.signals.recognizer import Prediction
from cabwatch.storage import PathLike
from cabwatch.training.cropping import as_shown
from cabwatch.training.labels import label_source, read_labels
from cabwatch.training.run_directory import RunDirectory, check_counts
from cabwatch.training.sample import guessed_classes

_READABLE = 0.5


def adapt(
    model: ModelLike,
    data: DataLike,
    out: PathLike,
    *,
    drivers: str | Sequence[str] = (),
    shots: int = 100,
    region: RegionLike | None = None,
    stream: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
) -> Model:
    """Save at `out` a copy of `model` that is fitted to up to `shots` frames a class of `data`.

    `data` is labelled frames, a CSV of spans in videos, or a reviewed results folder. It need not
    have every class, and a label that the model lacks becomes a new one. A class whose folder in
    a sample has been emptied is dropped. `manifest.parent` has each class before and after.
    """
    check_counts(seed, shots=shots)
    run_directory = RunDirectory(out, force, threads, device)
    parent = load(model, threads)
    if not can_adapt(parent):
        adaptable = [name for name, method in REGISTRY.items() if method.adapts]
        raise InputError(
            f"{parent.folder}: a `{parent.manifest.method}` model cannot be adapted. Train it "
            f"again with the new frames, or adapt one of {', '.join(adaptable)}."
        )
    extractor = FrameExtractor(run_directory.frames, region, stream, run_directory.threads)
    dataset = read_labels(parent, data, extractor)
    frames = _frames(dataset, splits.driver_list(drivers), shots, seed, parent.threads)
    classes = _classes(parent, dataset, frames)
    missing = [name for name in classes if name not in {frame.label for frame in frames}]

    run_directory.start_torch(seed)
    before = [parent.predict(f.path) for f in track(frames, "Asking the model", len(frames))]
    is_other_camera = _is_other_camera(frames, before)
    if reported := [name for name in missing if name not in parent.unreported]:
        fate = "will be missed in this new view" if is_other_camera else "stay as they were"
        log.warning(f"Classes with no frame {fate}: {', '.join(reported)}.")
    if is_other_camera:
        log.warning(
            f"{parent.name} cannot read this view, so the new model is for this view alone. "
            f"Keep {parent.name} for its own."
        )
    trained, job, judged = _fit(
        run_directory, parent, frames, before, classes, is_other_camera, seed
    )

    by_class = compare(
        classes,
        [frames[index].label for index in judged],
        [before[index].label for index in judged],
        [classes[number] for number in trained.validation_logits["default"].argmax(axis=1)],
    )
    lost = [name for name in parent.classes if name not in classes] + reported * is_other_camera
    provenance = Provenance(
        parent.manifest.method,
        classes,
        parent.safe_class,
        parent.manifest.settings | {"adapted": {"seed": seed} | asdict(trained.recipe)},
        _training(parent.manifest.training, frames),
        np.concatenate([parent.fingerprints, fingerprints.stack(frames)]),
        tuple(name for name in parent.quiet if name in classes),
        parent.rate,
        tuple(name for name in parent.independent if name in classes),
        tuple(name for name in parent.unreported if name in missing),
        parent.follows_driver,
        parent.face_models if parent.reads_face else {},
        parent.read(SIGLIP) if SIGLIP in parent.manifest.sha256 else None,
        parent_record(
            parent, run_directory.out, "labels", by_class, lost, {f.label for f in frames}
        ),
        label_source(dataset, run_directory.out, region, stream),
    )
    known = {name: Model(parent.folder, 1, name == "fast") for name in trained.network.sizes}
    is_known = (parent.manifest.training.frames or parent.follows_driver) and not is_other_camera
    return run_directory.finish(trained, job, provenance, known if is_known else None)


def can_adapt(model: Model) -> bool:
    return model.manifest.method in REGISTRY and REGISTRY[model.manifest.method].adapts


def _frames(
    dataset: Dataset, drivers: Sequence[str], shots: int, seed: int, threads: int
) -> tuple[Frame, ...]:
    """The frames to learn from, in the order of their names."""
    chosen = splits.select_drivers(dataset, drivers)
    own = [f for f in dataset.frames if f.part != "test" and (not chosen or f.driver in chosen)]
    drawn = tuple(sorted(splits.draw(own, shots, seed), key=lambda frame: frame.path))
    if len(drawn) < len(dataset):
        log.info(f"Using {len(drawn):,} of {len(dataset):,} frames, at most {shots} a class.")
    verified = fingerprints.verify(replace(dataset, frames=drawn), threads)
    warn_of(verified.problems)
    if len(verified) < 2:
        raise InputError(f"{dataset.source}: adapting needs two readable frames or more.")
    return verified.frames


def _classes(parent: Model, dataset: Dataset, frames: Sequence[Frame]) -> tuple[str, ...]:
    """The parent's, with those that the user added, and without those that they emptied."""
    if added := behaviours.in_order({frame.label for frame in frames} - set(parent.classes)):
        log.info(f"New classes: {', '.join(added)}.")
    emptied = set(guessed_classes(dataset.source)) - {*dataset.classes, parent.safe_class}
    classes = tuple(name for name in (*parent.classes, *added) if name not in emptied)
    if len(classes) < 2:
        raise InputError(
            f"{dataset.source}: every class but {parent.safe_class} has been emptied. Add frames "
            "of a distraction, acted out while parked if need be."
        )
    if dropped := [name for name in parent.classes if name in emptied]:
        log.warning(
            f"You emptied {', '.join(dropped)}, so the new model will never report that. To keep a "
            "class, put a frame that shows it in its folder."
        )
    return classes


def _is_other_camera(frames: Sequence[Frame], before: Sequence[Prediction]) -> bool:
    """A new driver in the same cab may be unfamiliar too, but is mostly read aright."""
    if sum(one.cannot_see == "unfamiliar" for one in before) <= len(frames) / 2:
        return False
    labels, guesses = [frame.label for frame in frames], [one.label for one in before]
    known = compare(list(before[0].probabilities), labels, guesses, guesses).values()
    return sum(one.before / one.total for one in known) <= _READABLE * len(known)


def _fit(
    run_directory: RunDirectory,
    parent: Model,
    frames: tuple[Frame, ...],
    before: Sequence[Prediction],
    classes: tuple[str, ...],
    is_other_camera: bool,
    seed: int,
) -> tuple[Trained, Job, Sequence[int]]:
    """Also gives the numbers of the frames that were held out."""
    from cabwatch.engine import adaptation, heads, saving

    module = REGISTRY[parent.manifest.method].module
    if parent.manifest.method == ZERO_SHOT:
        network = module.ZeroShot(parent)
    else:
        network = saving.restore(module.create_network(parent.manifest), parent.folder)
    if fast := parent.manifest.graphs.get("fast"):
        network.fast_size = fast.size
    heads.set_classes(network.head, parent.classes, classes)
    backbone, identity = parent.manifest.settings["backbone"], ("adapt", parent.key)
    crops = as_shown(parent, frames, run_directory.frames)
    if is_other_camera and network.tunable:
        split = adaptation.one_held_out(crops[-1], seed)
        job = run_directory.job(split, classes, identity, seed=seed)
        judged = [crops[-1].index(frame) for frame in split.validation]
        return adaptation.tune(network, backbone, job, module.RECIPE), job, judged

    labels = {frame.label for frame in frames}
    hidden = [
        name
        for name in parent.unreported
        if name not in labels and not np.median([one.probabilities[name] for one in before])
    ]
    roles = heads.Roles(
        classes.index(parent.safe_class),
        *(
            tuple(classes.index(n) for n in own if n in classes)
            for own in (parent.independent, hidden)
        ),
    )
    job = run_directory.job(splits.Split((), crops[-1], (), "frame"), classes, identity, seed=seed)
    guesses = [one.label for one in before]
    return (
        adaptation.correct(network, backbone, job, guesses, roles, crops),
        job,
        range(len(frames)),
    )


def _training(parent: Training, frames: Sequence[Frame]) -> Training:
    new = [driver for driver in drivers_of(frames) if not parent.adapted_to(driver)]
    return replace(
        parent,
        frames=parent.frames + len(frames),
        adapted_drivers=(*parent.adapted_drivers, *new),
        unnamed_drivers=parent.unnamed_drivers or not all(frame.driver for frame in frames),
    )
