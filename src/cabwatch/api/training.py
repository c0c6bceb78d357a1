"""From labelled frames to a model folder."""

import hashlib
import importlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from cabwatch import behaviours
from cabwatch.data import fingerprints, splits
from cabwatch.data.dataset import Dataset
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.errors import InputError, needs_extra
from cabwatch.methods import METHODS
from cabwatch.progress import log, warn_of
from cabwatch.report.model_card import CARD, write_model_card
from cabwatch.runtime import manifest
from cabwatch.runtime.graph import thread_count
from cabwatch.runtime.model import Model, load
from cabwatch.storage import PathLike, whole
from cabwatch.training.job import Job

_MODEL_FILES = {manifest.MANIFEST, manifest.STATISTICS, manifest.WEIGHTS, CARD}
_MODEL_FILES |= set(map(manifest.graph_file, get_args(manifest.GraphName)))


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
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Train a model and save it at `out`. Called again after a kill, it resumes."""
    out = Path(out)
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if seed < 0 or any(count is not None and count < 1 for count in (shots, epochs)):
        raise InputError("The shots and the epochs must be 1 or more, and the seed 0 or more.")
    _check_out(out, force)

    dataset = read_dataset(data)
    test, validation = splits.driver_list(test_drivers), splits.driver_list(validation_drivers)
    splits.select_drivers(dataset, [*test, *validation])
    dataset = fingerprints.verify(dataset, threads)
    warn_of(dataset.problems)
    safe = named_safe = _find_safe(dataset, safe_class)
    if binary:
        dataset, safe = dataset.binary(named_safe), behaviours.SAFE
    split = splits.split(dataset, test, validation, split_by_frame, seed)
    if shots:
        split = splits.few_shot(split, shots, seed)
    _check_classes(dataset, split)

    with needs_extra("train"):
        import torch

        from cabwatch.training.saving import save

        module = importlib.import_module(METHODS[method])

    settings = {"seed": seed, "shots": shots, "binary": binary, "safe_class": named_safe}
    work = out.resolve().with_name(f"{out.resolve().name}.checkpoints")
    identity = _identity(split, (method, seed, epochs, backbone, module.RECIPE))
    job = Job(split, dataset.classes, work / identity, seed, epochs, backbone)
    job.checkpoints.mkdir(parents=True, exist_ok=True)
    log.info(splits.describe(split))

    torch.set_num_threads(thread_count(threads))
    torch.manual_seed(seed)
    trained = module.train(job)
    with whole(out) as draft:
        save(draft, trained, job, method, safe, settings)
        write_model_card(draft)
        _check_out(out, force)
        if out.exists():  # What else a person keeps there, such as a report, stays.
            ours = {os.fspath(out): _MODEL_FILES}
            shutil.copytree(out, draft, True, lambda at, _: ours.get(at, ()), dirs_exist_ok=True)
    shutil.rmtree(job.checkpoints)
    if not any(work.iterdir()):
        work.rmdir()
    return load(out, threads)


def _check_out(out: Path, force: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not any((out / name).exists() for name in (manifest.MANIFEST, manifest.STATISTICS)):
        raise InputError(f"{out} exists, and is not a model folder. Choose another --out.")
    if not force:
        raise InputError(f"{out} already holds a model. Choose another --out, or pass --force.")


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


def _identity(split: splits.Split, settings: object) -> str:
    """A name that changes with anything that would change the trained weights."""
    digest = hashlib.sha256(repr(settings).encode())
    for part in (split.train, split.validation):
        digest.update(repr([(frame.fingerprint, frame.label) for frame in part]).encode())
    return digest.hexdigest()[:16]
