"""Training and testing many experiments on many splits, side by side, and never one twice."""

import io
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from cabwatch.cache import CACHE, cached_map, read_cache, remove_cached
from cabwatch.data.splits import Split
from cabwatch.engine import devices
from cabwatch.errors import InputError
from cabwatch.progress import log, track
from cabwatch.storage import digest
from cabwatch.studies import keys
from cabwatch.studies.experiment import Arrays, Experiment
from cabwatch.studies.presets import Preset
from cabwatch.studies.protocols import Fold

NO_WEIGHTS = "not run: its weights could not be had"
_MOST_WORKERS = 4
"""Each holds a network and its decoded frames, in up to 2 GB."""
_TIMES = ("seconds", "processor seconds")


@dataclass(frozen=True)
class Outcome:
    fold: Fold
    found: Arrays
    """It holds times only if the training ran on this machine, and without a break."""


Results = Mapping[tuple[str, str], Sequence[Outcome]]
"""By the experiment's name and the protocol's. What was not run is absent."""
Entry = tuple[str, Experiment, Mapping[str, Sequence[Fold]]]
"""A name, its experiment, and the folds of each protocol that it runs under."""


class _Training(NamedTuple):
    name: str
    protocol: str
    experiment: Experiment
    fold: Fold
    key: bytes


class Runner:
    """Keeps each result in `work`, under a name that changes with all that it rests on."""

    def __init__(self, work: Path, preset: Preset, threads: int, device: str = "cpu") -> None:
        self.work, self.preset, self.threads, self._device = work, preset, threads, device
        self._weights, self._frames = cache(keys.backbone), cache(Split.digest)
        self.has_weights = cache(self._has_weights)
        devices.use(device, threads)

    def run(self, entries: Iterable[Entry], classes: tuple[str, ...]) -> Results:
        trainings = self._trainings(entries, classes)
        for one in trainings:
            _check(one, classes)
        known = self._known(trainings)
        if owed := list({one.key: one for one in trainings if one.key not in known}.values()):
            log.info(f"{len(owed)} of {len(trainings)} trainings are still to do.")
            remove_cached(self.work / CACHE, [one.key for one in owed])
            for one in {one.experiment: one for one in owed}.values():
                one.experiment.prepare(one.fold)
            # Small networks gain little from a second thread, and twice as much from a process.
            # Nor does one of them fill a GPU.
            workers = min(self.threads, len(owed), _MOST_WORKERS)
            run = partial(_train, classes, self.work / CACHE, self._device, self.threads // workers)
            done = Parallel(workers, batch_size=1, return_as="generator_unordered")(
                map(delayed(run), owed)
            )
            for _ in track(done, "Trainings", len(owed)):
                pass
        return self._results(trainings)

    def finished(self, entries: Iterable[Entry], classes: tuple[str, ...]) -> Results:
        """Those results that are kept already. Nothing is trained."""
        return self._results(self._trainings(entries, classes))

    def measure(self, find: Callable[..., Arrays], *arguments: object) -> Arrays:
        """The times that `find` gives for the arguments, while no training runs."""
        key = digest(keys.code(["."]), keys.machine(), find.__name__, arguments).encode()
        return _cached(self.work / CACHE, key, partial(find, *arguments))

    def _trainings(self, entries: Iterable[Entry], classes: tuple[str, ...]) -> list[_Training]:
        return [
            _Training(name, protocol, one, fold, self._key(one, fold, classes))
            for name, one, protocols in entries
            if self.has_weights(one.backbone)
            for protocol, folds in protocols.items()
            for fold in folds
        ]

    def _key(self, one: Experiment, fold: Fold, classes: tuple[str, ...]) -> bytes:
        weights = self._weights(one.backbone or one.module.BACKBONE)
        data = self._frames(fold.split), classes, fold.seed
        return digest(data, one.identity(fold), weights, devices.current().type).encode()

    def _known(self, trainings: Sequence[_Training]) -> dict[bytes, Arrays]:
        """A result whose model folder has been deleted is not known."""
        saved = read_cache(self.work / CACHE, [one.key for one in trainings])
        found = {key: _loaded(one) for key, one in saved.items()}
        return {k: v for k, v in found.items() if (self.work / str(v.get("folder", ""))).exists()}

    def _results(self, trainings: Sequence[_Training]) -> Results:
        known, machine, results = self._known(trainings), keys.machine(), defaultdict(list)
        for one in trainings:
            if found := known.get(one.key):
                untrue = () if found["timed on"] == machine else _TIMES
                true = {name: value for name, value in found.items() if name not in untrue}
                results[one.name, one.protocol].append(Outcome(one.fold, true))
        return dict(results)

    def _has_weights(self, backbone: str | None) -> bool:
        """A method's own backbone is not tried: without that there is no study."""
        if backbone and not self._weights(backbone):
            log.warning(f"The weights of {backbone} could not be had, so it is not run.")
            return False
        return True


def median_time(outcomes: Iterable[Outcome], name: str = "seconds") -> float | None:
    times = [one.found[name] for one in outcomes if name in one.found]
    return float(np.median(times)) if times else None


def _train(
    classes: tuple[str, ...], cache: Path, device: str, threads: int, one: _Training
) -> None:
    devices.use(device, threads)
    checkpoints = cache.with_name(f"{one.key.decode()}.checkpoints")
    timed = {"timed on": np.array("" if checkpoints.exists() else keys.machine())}
    checkpoints.mkdir(exist_ok=True)
    run_fold = partial(one.experiment.run_fold, one.fold, classes, checkpoints)
    _cached(cache, one.key, lambda: {**run_fold(), **timed})
    shutil.rmtree(checkpoints)


def _check(one: _Training, classes: Sequence[str]) -> None:
    split = one.fold.split
    missing = set(classes) - {frame.label for frame in split.train}
    if missing or not split.test or (one.experiment.needs_validation and not split.validation):
        lack = f"no {', '.join(sorted(missing))} to train on" if missing else "too few frames"
        raise InputError(
            f"{one.fold.name} ({one.protocol}) has {lack}. A study needs each class from several "
            "drivers, and in ten frames or more."
        )


def _cached(cache: Path, key: bytes, find: Callable[[], Arrays]) -> Arrays:
    def saved(_: object) -> list[bytes]:
        np.savez(buffer := io.BytesIO(), **find())  # type: ignore[arg-type]
        return [buffer.getvalue()]

    return _loaded(*cached_map(saved, [(key, None)], cache))


def _loaded(saved: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(saved)))
