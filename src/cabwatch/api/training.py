"""From labelled frames to a model folder."""

import importlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cabwatch import behaviours
from cabwatch.api.loading import ModelLike, load
from cabwatch.api.making import Workshop, check_counts, settings_of
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset, drivers_of
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.errors import InputError
from cabwatch.media.view import RegionLike
from cabwatch.methods import METHODS
from cabwatch.methods.settings import MethodSettings, settings_for
from cabwatch.progress import log, warn_of
from cabwatch.runtime.manifest import Training
from cabwatch.runtime.model import Model
from cabwatch.storage import PathLike
from cabwatch.training.job import Origin

_WORTH_A_TEACHER = 600


def train(
    data: DataLike,
    out: PathLike,
    method: str = "edge",
    *,
    test_drivers: str | Sequence[str] = (),
    validation_drivers: str | Sequence[str] = (),
    split_by_frame: bool = False,
    safe_class: str | None = None,
    binary: bool = False,
    shots: int | None = None,
    epochs: int | None = None,
    backbone: str | None = None,
    teacher: ModelLike | bool = True,
    settings: MethodSettings | None = None,
    view: str | None = None,
    rate: float | None = None,
    region: RegionLike | None = None,
    stream: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
) -> Model:
    """Train a model on labelled frames or on spans in videos, and save it at `out`.

    `edge` learns from a `teacher`: a model, none for False, or by default an `accurate` one that
    is trained first, unless the frames are few or `epochs` or `backbone` is given. `settings` are
    the method's own, such as `CDiraSettings`. Called again after a kill, it resumes.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    check_counts(seed, shots=shots, epochs=epochs)
    settings = settings_for(method, settings)
    workshop = Workshop(out, force, threads, device)
    footage: dict[str, Any] = {"view": view, "rate": rate, "region": region, "stream": stream}
    dataset = read_dataset(
        data, frames=workshop.frames, threads=workshop.threads, safe_class=safe_class, **footage
    )
    test, validation = splits.driver_list(test_drivers), splits.driver_list(validation_drivers)
    splits.select_drivers(dataset, [*test, *validation])
    dataset = fingerprints.verify(dataset, workshop.threads)
    warn_of(dataset.problems)
    safe = named_safe = _find_safe(dataset, safe_class)
    if binary:
        dataset, safe = dataset.binary(named_safe), behaviours.SAFE
    split = splits.split(dataset, test, validation, split_by_frame, seed)
    if shots:
        split = splits.few_shot(split, shots, seed)
    _check_classes(dataset, split)
    if dataset.generated:
        split = splits.with_generated(split, dataset)

    if method != "edge" and not isinstance(teacher, bool):
        raise InputError("Only `edge` learns from a teacher.")
    tutor = None if isinstance(teacher, bool) else load(teacher, threads)
    if tutor:
        _check_teacher(tutor, dataset.classes, split)
    workshop.start_torch(seed)
    log.info(splits.describe(split))
    if shots and method == "edge":
        log.info("From so few frames, `--method accurate` learns far more.")

    sides = map(drivers_of, (split.train, split.validation, split.test))
    origin = Origin(
        method,
        dataset.classes,
        safe,
        {"seed": seed, "shots": shots, "binary": binary, "safe_class": named_safe}
        | ({"view": dataset.view} if dataset.view else {}),
        Training(split.kind, len(split.used), *sides),  # type: ignore[arg-type]
        fingerprints.stack(split.used),
    )
    used = {frame.path for frame in split.train}
    seen = (d for frame, made in dataset.generated if frame.path in used for d in made.seen)
    origin = replace(origin, training=_also_seen(origin.training, seen))
    by_default = method == "edge" and teacher is True and not (epochs or backbone)
    if by_default and len(split.used) > _WORTH_A_TEACHER:
        log.info("First `accurate` is trained, to teach `edge`. --no-teacher skips that.")
        place = workshop.job(split, dataset.classes, "teacher", seed=seed).checkpoints / "teacher"
        if not place.exists():
            own = replace(origin, method="accurate")
            _make(Workshop(place, False, threads, device), split, own, seed=seed)
        tutor = load(place, threads)
    if tutor:
        origin, tutor = _inherit(origin, tutor), workshop.load(tutor)
    options = {"epochs": epochs, "backbone": backbone, "teacher": tutor, "settings": settings}
    return _make(workshop, split, origin, seed=seed, **options)


def _make(workshop: Workshop, split: splits.Split, origin: Origin, **options: Any) -> Model:
    module = importlib.import_module(METHODS[origin.method])
    job = workshop.job(split, origin.classes, (origin.method, module.RECIPE), **options)
    workshop.start_torch(job.seed)
    trained = module.train(job)
    asked = asdict(job.settings) if job.settings else {}
    origin = replace(origin, settings=origin.settings | asked | settings_of(trained))
    return workshop.finish(trained, job, origin)


def _check_teacher(teacher: Model, classes: Sequence[str], split: splits.Split) -> None:
    if missing := [name for name in classes if name not in teacher.classes]:
        raise InputError(f"The teacher {teacher.folder} has no class {', '.join(missing)}.")
    training = teacher.manifest.training
    known = [d for d in drivers_of(split.test) if training.knows(d) or training.adapted_to(d)]
    if known or fingerprints.equals(fingerprints.stack(split.test), teacher.fingerprints).any():
        raise InputError(
            f"The teacher {teacher.folder} has seen {', '.join(known) or 'some test frames'}, so "
            "its pupil could not be tested on them. Train it with the same --test-drivers."
        )


def _inherit(origin: Origin, teacher: Model) -> Origin:
    """What the teacher has seen counts as seen by its pupil."""
    own, theirs = origin.training, teacher.manifest.training
    drivers = dict.fromkeys((*theirs.drivers, *theirs.validation_drivers, *theirs.adapted_drivers))
    training = replace(
        _also_seen(own, drivers),
        unnamed_drivers=theirs.unnamed_drivers or (theirs.frames > 0 and not drivers),
    )
    prints = np.unique(np.concatenate([origin.fingerprints, teacher.fingerprints]), axis=0)
    settings = origin.settings | {"taught_by": teacher.manifest.method}
    return replace(origin, settings=settings, training=training, fingerprints=prints)


def _also_seen(training: Training, drivers: Iterable[str]) -> Training:
    """Those that a teacher or a generator learnt from are not unseen either."""
    new = (driver for driver in dict.fromkeys(drivers) if not training.knows(driver))
    return replace(training, drivers=(*training.drivers, *new))


def _find_safe(dataset: Dataset, given: str | None) -> str:
    if len(dataset.classes) < 2:
        found = f"only the class {dataset.classes[0]}" if dataset.classes else "no readable frames"
        raise InputError(f"{dataset.source} has {found}. Training needs two classes or more.")
    return behaviours.safe_class(dataset.classes, given)


def _check_classes(dataset: Dataset, split: splits.Split) -> None:
    if missing := set(dataset.classes) - {frame.label for frame in split.train}:
        raise InputError(
            f"No frame of {', '.join(sorted(missing))} is left to train on: all are held out. "
            "Hold out other drivers, or add frames."
        )
