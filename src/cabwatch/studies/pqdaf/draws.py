"""Few-shot draws from each fold, and the same with generated frames added."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from cabwatch.cache import folder_key
from cabwatch.data import splits
from cabwatch.data.dataset import Dataset
from cabwatch.data.splits import Split
from cabwatch.engine import devices
from cabwatch.methods.pqdaf.filtering import Filter, open_filter
from cabwatch.methods.pqdaf.folder import TrainedGenerator, open_generator
from cabwatch.methods.pqdaf.rejection import Samples, rejection_sample
from cabwatch.methods.pqdaf.requests import Requests
from cabwatch.methods.pqdaf.settings import AugmentSettings
from cabwatch.methods.pqdaf.shots import all_training, set_aside
from cabwatch.studies import keys
from cabwatch.studies.protocols import Fold
from cabwatch.studies.runner import Runner

_KNOWN_A_CLASS = 30
_TRAINING = (
    *("engine/loop.py", "engine/loader.py", "hub.py", "perception/pose.py"),
    *(
        f"methods/pqdaf/{name}.py"
        for name in ("conditions", "network", "pose_maps", "poses", "training")
    ),
)
_SAMPLING = ("methods/pqdaf/requests.py", "methods/pqdaf/sampling.py")


@dataclass(frozen=True)
class Draw:
    """Its test frames are the unseen drivers', and then some more of its own drivers'."""

    whole: Fold
    shots: int
    seed: int
    validates: bool
    """A fifth of the shots are validation frames. Otherwise all train, and none validates."""

    @property
    def fold(self) -> Fold:
        if self.validates:
            few = splits.few_shot(self.whole.split, self.shots, self.seed)
        else:
            few = replace(all_training(self.whole.split, self.shots, self.seed), validation=())
        taken = set(few.used)
        rest = [frame for frame in self.whole.split.train if frame not in taken]
        known = splits.draw(rest, _KNOWN_A_CLASS, self.seed)
        return Fold(self.whole.name, replace(few, test=(*few.test, *known)), self.seed)


class AugmentedFold:
    """One fold and its generator, which never sees that fold's test drivers."""

    def __init__(self, runner: Runner, fold: Fold, settings: AugmentSettings) -> None:
        self._runner, self._settings = runner, settings
        seen, shots = set_aside(fold.split) if settings.unseen_shots else (fold.split, fold.split)
        self._shots_from, self.generator = replace(fold, split=shots), self._open(seen)

    def draw(self, shots: int, seed: int, needs_validation: bool = False) -> Draw:
        validates = needs_validation or not self._settings.unseen_shots
        return Draw(self._shots_from, shots, seed, validates)

    def samples(self, draw: Draw, ratio: float, how: Filter) -> Samples:
        work = self._runner.work / "generated" / keys.code([*_TRAINING, *_SAMPLING])
        frames, sampling = draw.fold.split.train, self._settings.sampling
        return rejection_sample(
            Requests(self.generator, frames, sampling, draw.seed, work), ratio, how
        )

    def _open(self, split: Split) -> TrainedGenerator:
        settings = self._settings.generator
        parts = (settings.unet, settings.vae, settings.encoder, settings.estimator)
        weights = [*map(folder_key, parts), settings.unet and keys.unet(settings.unet)]
        name = split.digest(settings, weights, keys.code(_TRAINING), devices.current().type)
        return open_generator(self._runner.work / f"{name}.generator", split, settings, 0)


class Filters:
    """The study's own filter, under the name None, and those that it is compared with."""

    def __init__(self, data: Dataset, settings: AugmentSettings, threads: int) -> None:
        self._data, self._settings, self._threads = data, settings, threads
        self._opened, self.for_draw = cache(self._open), lru_cache(4)(self._for_draw)
        self._opened(None)  # A scorer that cannot be had is refused before any training.

    def _for_draw(self, name: str | None, draw: Draw) -> Filter:
        return self._opened(name)(draw.fold.split)

    def _open(self, name: str | None) -> Callable[[Split], Filter]:
        own = self._settings.scorer, self._settings.threshold
        return open_filter(*((name, None) if name else own), self._data.classes, self._threads)
