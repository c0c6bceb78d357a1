"""From labelled frames to a model folder."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cabwatch import behaviours
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset, drivers_of
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.engine.job import Job
from cabwatch.errors import InputError
from cabwatch.inference.folder import Provenance
from cabwatch.inference.manifest import Training
from cabwatch.media.view import RegionLike
from cabwatch.methods.registry import DEFAULT, METHODS
from cabwatch.methods.settings import MethodSettings
from cabwatch.progress import log, warn_of
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.storage import PathLike
from cabwatch.training.labels import label_source
from cabwatch.training.run_directory import RunDirectory, check_counts, settings_of

MIN_FRAMES_FOR_A_TEACHER = 600


def train(
    data: DataLike,
    out: PathLike,
    method: str = DEFAULT.name,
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
    spec = METHODS[method]
    settings = spec.checked(settings)
    run_directory = RunDirectory(out, force, threads, device)
    footage: dict[str, Any] = {"view": view, "rate": rate, "region": region, "stream": stream}
    dataset = read_dataset(
        data,
        frames=run_directory.frames,
        threads=run_directory.threads,
        safe_class=safe_class,
        **footage,
    )
    test, validation = splits.driver_list(test_drivers), splits.driver_list(validation_drivers)
    splits.select_drivers(dataset, [*test, *validation])
    dataset = fingerprints.verify(dataset, run_directory.threads)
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

    if not spec.teacher and not isinstance(teacher, bool):
        raise InputError(f"`{method}` does not learn from a teacher.")
    teacher_model = None if isinstance(teacher, bool) else load(teacher, threads)
    if teacher_model:
        _check_teacher(teacher_model, dataset.classes, split)
    run_directory.start_torch(seed)
    log.info(splits.describe(split))
    if shots and spec.teacher:
        log.info(f"From so few frames, `--method {spec.teacher}` learns far more.")

    sides = map(drivers_of, (split.train, split.validation, split.test))
    provenance = Provenance(
        method,
        dataset.classes,
        safe,
        {"seed": seed, "shots": shots, "binary": binary, "safe_class": named_safe}
        | ({"view": dataset.view} if dataset.view else {}),
        Training(split.kind, len(split.used), *sides),  # type: ignore[arg-type]
        fingerprints.stack(split.used),
        labels=label_source(dataset, run_directory.out, region, stream, rate),
    )
    used = {frame.path for frame in split.train}
    seen = (d for frame, made in dataset.generated if frame.path in used for d in made.seen)
    provenance = replace(provenance, training=_also_seen(provenance.training, seen))
    by_default = teacher is True and not (epochs or backbone)
    needs_teacher = by_default and len(split.used) > MIN_FRAMES_FOR_A_TEACHER
    from cabwatch.training.estimate import log_estimate

    planned = Job(
        split, dataset.classes, run_directory.frames, seed, epochs, backbone, teacher_model
    )
    log_estimate(method, planned, bool(spec.teacher and needs_teacher))
    if spec.teacher and needs_teacher:
        log.info(
            f"First `{spec.teacher}` is trained, to teach `{method}`. --no-teacher skips that."
        )
        place = (
            run_directory.job(split, dataset.classes, "teacher", seed=seed).checkpoints / "teacher"
        )
        if not place.exists():
            own = replace(provenance, method=spec.teacher)
            _make(RunDirectory(place, False, threads, device), split, own, seed=seed)
        teacher_model = load(place, threads)
    if teacher_model:
        provenance, teacher_model = (
            _inherit(provenance, teacher_model),
            run_directory.load(teacher_model),
        )
    options = {
        "epochs": epochs,
        "backbone": backbone,
        "teacher": teacher_model,
        "settings": settings,
    }
    return _make(run_directory, split, provenance, seed=seed, **options)


def _make(
    run_directory: RunDirectory, split: splits.Split, provenance: Provenance, **options: Any
) -> Model:
    module = METHODS[provenance.method].module
    job = run_directory.job(
        split, provenance.classes, (provenance.method, module.RECIPE), **options
    )
    run_directory.start_torch(job.seed)
    trained = module.train(job)
    asked = asdict(job.settings) if job.settings else {}
    provenance = replace(provenance, settings=provenance.settings | asked | settings_of(trained))
    return run_directory.finish(trained, job, provenance)


def _check_teacher(teacher: Model, classes: Sequence[str], split: splits.Split) -> None:
    if missing := [name for name in classes if name not in teacher.classes]:
        raise InputError(f"The teacher {teacher.folder} has no class {', '.join(missing)}.")
    training = teacher.manifest.training
    known = [d for d in drivers_of(split.test) if training.knows(d) or training.adapted_to(d)]
    if known or fingerprints.equals(fingerprints.stack(split.test), teacher.fingerprints).any():
        raise InputError(
            f"The teacher {teacher.folder} has seen {', '.join(known) or 'some test frames'}, so "
            "its student could not be tested on them. Train it with the same --test-drivers."
        )


def _inherit(provenance: Provenance, teacher: Model) -> Provenance:
    """What the teacher has seen counts as seen by its student."""
    own, theirs = provenance.training, teacher.manifest.training
    drivers = dict.fromkeys((*theirs.drivers, *theirs.validation_drivers, *theirs.adapted_drivers))
    training = replace(
        _also_seen(own, drivers),
        unnamed_drivers=theirs.unnamed_drivers or (theirs.frames > 0 and not drivers),
    )
    prints = np.unique(np.concatenate([provenance.fingerprints, teacher.fingerprints]), axis=0)
    settings = provenance.settings | {"taught_by": teacher.manifest.method}
    return replace(provenance, settings=settings, training=training, fingerprints=prints)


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
