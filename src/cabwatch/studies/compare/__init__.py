"""Every registered method, trained as `train` does it, on the same folds of unseen drivers."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset, drivers_of
from cabwatch.engine import devices
from cabwatch.errors import InputError
from cabwatch.methods.registry import METHODS
from cabwatch.prediction.predict import predict
from cabwatch.report.study import Section
from cabwatch.signals.loading import load
from cabwatch.studies import protocols
from cabwatch.studies.compare import tables
from cabwatch.studies.experiment import Arrays, Experiment
from cabwatch.studies.protocols import UNSEEN, Fold
from cabwatch.studies.runner import Entry, Outcome, Results, Runner
from cabwatch.training.train import MIN_FRAMES_FOR_A_TEACHER, train

TITLE = "Every method on the same folds"


@dataclass(frozen=True)
class SavedModel(Experiment):
    """Goes through a saved model folder, which is kept."""

    safe_class: str | None = None
    teacher: str | None = None
    """The name of its folder, which changes with all that it rests on."""
    code = ("studies/compare/__init__.py", "training/train.py", "exporting", "inference")

    def run_fold(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Arrays:
        split, folder, threads = (
            fold.split,
            work.with_suffix(f".{self.method}"),
            torch.get_num_threads(),
        )
        began, used = time.perf_counter(), time.process_time()
        train(
            Dataset(work, (*split.used, *split.test)),
            folder,
            self.method,
            test_drivers=drivers_of(split.test),
            validation_drivers=drivers_of(split.validation),
            safe_class=self.safe_class,
            teacher=work.with_name(self.teacher) if self.teacher else False,
            seed=fold.seed,
            threads=threads,
            device=str(devices.current()),
            force=True,
        )
        seconds, processor_seconds = time.perf_counter() - began, time.process_time() - used
        model = load(folder, threads, device=devices.for_graphs())
        seen = [result.prediction for result in predict(model, [f.path for f in split.test])]
        shares = [[one.probabilities[name] for name in classes] for one in seen if one]
        return {
            "logits": np.log(np.clip(shares, 1e-15, 1)),
            "seconds": np.array(seconds),
            "processor seconds": np.array(processor_seconds),
            "parameters": np.array(model.manifest.parameters),
            "folder": np.array(folder.name),
        }


def run(
    runner: Runner,
    datasets: Sequence[Dataset],
    safe_class: str | None,
    methods: Sequence[str] = (),
    folds: Sequence[int] = (),
) -> list[Section]:
    """Trains those `methods` and `folds`, or all. The tables also hold what earlier runs gave."""
    (data,), preset = datasets, runner.preset
    safe = behaviours.safe_class(data.classes, safe_class)
    if not (every := protocols.unseen_drivers(data, preset.seeds, preset.folds)):
        raise InputError(f"{data.source}: this study needs the ids of three drivers or more.")
    if unknown := [name for name in methods if name not in METHODS]:
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    names, count = {f"fold{number}" for number in folds}, len({fold.name for fold in every})
    if not names <= {fold.name for fold in every}:
        raise InputError(f"The folds are numbered from 1 to {count}.")

    chosen = [fold for fold in every if fold.name in names or not folds]
    _outcomes(runner.run, methods or list(METHODS), chosen, data.classes, safe)
    # Asking after a method that has never run would download its backbone.
    begun = [name for name in METHODS if any(runner.work.glob(f"*.{name}"))]
    outcomes = _outcomes(runner.finished, begun, every, data.classes, safe)
    return tables.sections(runner, data, every, {n: outcomes.get(n, []) for n in METHODS})


def _outcomes(
    get: Callable[[Sequence[Entry], tuple[str, ...]], Results],
    methods: Sequence[str],
    folds: Sequence[Fold],
    classes: tuple[str, ...],
    safe: str,
) -> dict[str, list[Outcome]]:
    """A teacher is the very model that has a row of its own, so teachers come first."""
    teachers = {name: teacher for name in methods if (teacher := METHODS[name].teacher)}
    taught = [fold for fold in folds if len(fold.split.used) > MIN_FRAMES_FOR_A_TEACHER]
    plan = dict.fromkeys(teachers.values(), taught) | {
        n: folds for n in methods if n not in teachers
    }
    found = dict(
        get(
            [(n, SavedModel(n, safe_class=safe), {UNSEEN: own}) for n, own in plan.items()], classes
        )
    )
    entries: list[Entry] = []
    for name, teacher in teachers.items():
        folders = {o.fold: str(o.found["folder"]) for o in found.get((teacher, UNSEEN), ())}
        for fold in folds:
            if (folder := folders.get(fold) if fold in taught else None) or fold not in taught:
                student = SavedModel(name, safe_class=safe, teacher=folder)
                entries.append((name, student, {UNSEEN: [fold]}))
    found |= get(entries, classes)
    return {name: list(outcomes) for (name, _), outcomes in found.items()}
