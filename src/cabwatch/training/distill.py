"""An `edge` model, taught by a slow one on unlabelled footage."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.footage import FrameExtractor, read_footage
from cabwatch.data.spans import find_spans
from cabwatch.engine.job import Job, Trained
from cabwatch.errors import InputError
from cabwatch.inference.folder import Provenance
from cabwatch.inference.lineage import Parent, compare
from cabwatch.inference.manifest import SIGLIP, graph_file
from cabwatch.media.view import RegionLike
from cabwatch.methods.registry import DEFAULT
from cabwatch.progress import log, warn_of
from cabwatch.signals.loading import ModelLike
from cabwatch.signals.model import Model
from cabwatch.signals.parents import parent_record
from cabwatch.storage import PathLike, as_paths
from cabwatch.training.adapt import adapt, can_adapt
from cabwatch.training.examples import Examples, choose_examples
from cabwatch.training.labels import is_labelled, learnt_frames, read_labels
from cabwatch.training.reviewed import is_results
from cabwatch.training.run_directory import RunDirectory, check_counts, settings_of
from cabwatch.training.searching import RESERVE, label_footage

_VIEWS, _VIEWS_A_FRAME = 48_000, 100
_CROP_VIEWS_A_FRAME, _FEWEST_CROP_VIEWS = 10, 5_000
_TOO_FEW, _SCARCE = 10, 50
_MAX_SOFT_LABELS = 1500


def distill(
    model: ModelLike,
    footage: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    rate: float = 1.0,
    max_frames: int = 6000,
    region: RegionLike | None = None,
    stream: int | None = None,
    include: Sequence[str] = (),
    epochs: int | None = None,
    backbone: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
    mirror: bool = False,
) -> Model:
    """Have `model` label videos and images, and save an `edge` model that learnt from them.

    It takes `rate` frames a second, or fewer to stay within `max_frames`. The labels that `model`
    learnt from are learnt too, and so are any among the `footage`. Called again after a kill, it
    resumes. With `mirror`, the new model learns the footage as it was recorded.
    """
    check_counts(seed, epochs=epochs)
    run_directory = RunDirectory(out, force, threads, device)
    run_directory.start_torch(seed)
    parent, paths = run_directory.load(model), as_paths(footage)
    extractor = FrameExtractor(run_directory.frames, region, stream, run_directory.threads)
    with_labels = [path for path in paths if is_labelled(path, parent)]
    paths = [path for path in paths if path not in with_labels] or paths
    pool = read_footage(paths, extractor, rate, max_frames, include, RESERVE)
    given = _given_labels(parent, with_labels, extractor)
    teacher = _teacher(parent, given, run_directory, seed)
    # Labels are of the footage as it was recorded, so a teacher that has learnt them needs no flip.
    mirror &= teacher is parent
    labelled = [*given.frames, *(() if mirror else learnt_frames(parent, run_directory.frames))]
    guessed, times = label_footage(teacher, pool, extractor, rate, max_frames, mirror)
    examples = choose_examples(teacher, guessed, times, labelled, run_directory.frames, seed)
    untaught = _rare_classes(teacher, examples.frames)
    if not examples.split.validation:
        raise InputError("There is too little footage to hold any out. Add some, or raise --rate.")
    if mirror:
        log.info("The new model learns this footage as it was recorded. Use it without --mirror.")
    trained, job = _train(run_directory, teacher, examples, mirror, seed, epochs, backbone)

    own, seen = teacher.manifest, len(examples.frames)
    provenance = Provenance(
        DEFAULT.name,
        own.classes,
        own.safe_class,
        {"seed": seed, "safe_class": own.settings.get("safe_class"), "untaught": untaught}
        | {"teacher": own.method}
        | settings_of(trained),
        replace(own.training, frames=own.training.frames + seen, unnamed_drivers=True),
        np.concatenate([teacher.fingerprints, fingerprints.stack(examples.frames)]),
        own.quiet,
        independent=own.independent,
        unreported=own.unreported,
        follows_driver=own.follows_driver,
        face_models=teacher.face_models if own.reads_face else {},
        siglip=teacher.read(graph_file("default") if own.is_siglip else SIGLIP)
        if teacher.has_siglip
        else None,
        parent=_comparison(parent, teacher, trained, job, untaught, run_directory.out),
    )
    return run_directory.finish(trained, job, provenance)


def _given_labels(model: Model, paths: Sequence[Path], extractor: FrameExtractor) -> Dataset:
    frames: list[Frame] = []
    for path in paths:
        # A sample's frames are cut to the region already.
        is_video = is_results(path) or find_spans(path)
        own = extractor if is_video else replace(extractor, region=None, stream=None)
        dataset = fingerprints.verify(read_labels(model, path, own), model.threads)
        warn_of(dataset.problems)
        frames += [frame for frame in dataset.frames if frame.part != "test"]
    return Dataset(paths[0] if paths else extractor.folder, tuple(frames))


def _teacher(model: Model, given: Dataset, run_directory: RunDirectory, seed: int) -> Model:
    """It is first adapted to labels that are new to it, or its guesses would outnumber them."""
    new = set(given.classes) - set(model.classes)
    if not new and fingerprints.equals(fingerprints.stack(given.frames), model.fingerprints).all():
        return model
    if can_adapt(model):
        log.info(f"First {model.name} is adapted to your labels.")
        place, device = run_directory.frames / "teacher", run_directory.device
        adapted = adapt(
            model, given, place, seed=seed, threads=model.threads, device=device, force=True
        )
        return run_directory.load(adapted)
    if new:
        raise InputError(f"{given.source}: {model.name} has no class {', '.join(sorted(new))}.")
    return model


def _train(
    run_directory: RunDirectory,
    teacher: Model,
    examples: Examples,
    mirror: bool,
    seed: int,
    epochs: int | None,
    backbone: str | None,
) -> tuple[Trained, Job]:
    from cabwatch.methods import student

    split, frames, follows = examples.split, examples.frames, teacher.follows_driver
    views = _VIEWS_A_FRAME * len(frames)
    if follows:
        views = min(views, max(_FEWEST_CROP_VIEWS, _CROP_VIEWS_A_FRAME * len(frames)))
    # A class of few frames is learnt as their drivers' clothes, unless the teacher labels them
    # spliced with others. One that crops to the driver would search each splice anew.
    scarce = min(Counter(frame.label for frame in frames).values()) < _SCARCE
    job = run_directory.job(
        split,
        teacher.classes,
        ("distill", teacher.key, student.RECIPE if follows else DEFAULT.module.RECIPE),
        seed=seed,
        epochs=epochs or math.ceil(min(_VIEWS, views) / len(split.train)),
        backbone=backbone,
        teacher=teacher if scarce and not (teacher.crops or follows or mirror) else None,
        max_soft_labels=_MAX_SOFT_LABELS,
    )
    if not follows:
        return DEFAULT.module.train(job), job
    apart = tuple(map(job.classes.index, (*teacher.independent, *teacher.unreported)))
    targets = student.Targets(examples.targets, job.classes.index(teacher.safe_class), apart)
    return student.train(job, targets), job


def _comparison(
    parent: Model, teacher: Model, trained: Trained, job: Job, untaught: Sequence[str], out: Path
) -> Parent:
    """The student against its teacher, with whatever adapting the parent has cost."""
    labels = [frame.label for frame in job.split.validation]
    guesses = [job.classes[n] for n in trained.validation_logits["default"].argmax(axis=1)]
    lost = [name for name in untaught if name not in (*teacher.unreported, teacher.safe_class)]
    by_class = compare([n for n in job.classes if n not in untaught], labels, labels, guesses)
    record = parent_record(parent, out, "teacher", by_class, lost)
    worse = [*record.worse, *[teacher.safe_class] * (teacher.safe_class in untaught)]
    if teacher is not parent and (adapted := teacher.manifest.parent):
        worse, lost = [*adapted.worse, *worse], [*adapted.lost, *lost]
    else:
        lost = [*record.lost]
    return replace(record, worse=tuple(dict.fromkeys(worse)), lost=tuple(dict.fromkeys(lost)))


def _rare_classes(teacher: Model, frames: Sequence[Frame]) -> list[str]:
    """The classes that the footage shows too seldom to learn."""
    counts = Counter(frame.label for frame in frames)
    log.info("Learning from " + ", ".join(f"{counts[n]:,} {n}" for n in teacher.classes) + ".")
    if len(counts) < 2 or not counts[teacher.safe_class]:
        raise InputError(
            f"The model finds only {', '.join(counts)} in this footage. A new one needs to be "
            "shown both safe driving and distractions: add footage, or act them out while parked."
        )
    rare = [name for name in teacher.classes if counts[name] < _TOO_FEW]
    if reported := [name for name in rare if name not in teacher.unreported]:
        log.warning(
            f"There are fewer than {_TOO_FEW} frames of {', '.join(reported)}, so the new model "
            "will mostly miss that. Add footage that shows it."
        )
    return rare
