"""From a few labelled frames to a data set that also has generated ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cabwatch.alerts.settings import SettingsLike
from cabwatch.data import fingerprints, splits
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.errors import InputError, needs_extra
from cabwatch.inference.manifest import ZERO_SHOT
from cabwatch.methods.pqdaf.settings import (
    NO_FILTER,
    GeneratorSettings,
    Sampling,
    ScorerLike,
    preset_named,
)
from cabwatch.methods.pqdaf.shots import all_training, set_aside
from cabwatch.progress import log, warn_of
from cabwatch.report.pages import PAGE
from cabwatch.storage import (
    PathLike,
    atomic_write,
    check_empty,
    remove_work,
    work_folder,
)
from cabwatch.training.augmented import write_frames, write_sheet
from cabwatch.training.run_directory import check_counts, own_threads

if TYPE_CHECKING:
    from cabwatch.methods.pqdaf.filtering import Filter
    from cabwatch.methods.pqdaf.requests import Requests

_MOST_RATIO = 100


@dataclass(frozen=True)
class Augmented:
    folder: Path
    real: int
    kept: int
    rejected: int
    unscored: int
    """Of the rejected, those for which the scorer's answer was not a number."""
    ratio: float
    """The generated frames that were kept for each real training frame."""

    @property
    def report(self) -> Path:
        return self.folder / PAGE


def augment(
    data: DataLike,
    out: PathLike,
    ratio: float = 1.0,
    *,
    preset: str | None = None,
    shots: int | None = None,
    test_drivers: str | Sequence[str] = (),
    generator: PathLike | None = None,
    generator_settings: GeneratorSettings | None = None,
    sampling: Sampling | None = None,
    scorer: ScorerLike | None = None,
    threshold: float | None = None,
    settings: SettingsLike = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
) -> Augmented:
    """Write the real frames to `out`, and `ratio` generated ones for each training frame.

    The `preset`, `small` or `paper`, gives whichever of `generator_settings`, `sampling` and
    `scorer` are left out. `scorer` may be a function of an image's path and its class.
    The `generator` folder, by default `OUT.generator`, is trained first if it is not there.
    Called again after a kill, or after too few passed, it reuses what it has made.
    """
    out, threads = Path(out), own_threads(threads)
    check_counts(seed, shots=shots)
    if not 0 < ratio <= _MOST_RATIO:
        raise InputError(f"The ratio must be over 0 and up to {_MOST_RATIO}.")
    base = preset_named(preset)
    if settings and scorer is None and base.scorer == NO_FILTER:
        scorer = ZERO_SHOT  # The descriptions are for that scorer.
    chosen = base.changed(generator_settings, sampling, scorer, threshold)
    check_empty(out)
    with needs_extra("synthesis"):
        from cabwatch.engine import devices, distributed
        from cabwatch.methods.pqdaf.filtering import open_filter
        from cabwatch.methods.pqdaf.folder import open_generator
        from cabwatch.methods.pqdaf.requests import Requests
    devices.use(device, threads)

    dataset = fingerprints.verify(read_dataset(data), threads)
    warn_of(dataset.problems)
    if not dataset.drivers:
        raise InputError(
            f"{dataset.source} has no driver ids, and the generator learns from pairs of one "
            "driver's frames."
        )
    seen = split = splits.split(dataset, splits.driver_list(test_drivers), seed=seed)
    if chosen.unseen_shots:
        seen, split = set_aside(seen)
    if shots:
        split = (all_training if chosen.unseen_shots else splits.few_shot)(split, shots, seed)
        if chosen.unseen_shots and len(split.train) < shots * len(dataset.classes):
            log.warning(f"The fifth that is set aside has under {shots} frames of some classes.")
    how = open_filter(chosen.scorer, chosen.threshold, dataset.classes, threads, settings)(split)
    place = Path(generator or out.resolve().with_name(f"{out.resolve().name}.generator"))
    # A generator that is there already keeps its own settings, unless others are asked for.
    asked = chosen.generator if generator_settings or preset or not place.exists() else None
    trained = open_generator(place, seen, asked, seed, split.train if chosen.unseen_shots else ())
    requests = Requests(trained, split.train, chosen.sampling, seed, work_folder(out))
    return distributed.on_main_process(lambda: _generate(requests, ratio, how, split, out))


def _generate(
    requests: Requests,
    ratio: float,
    how: Filter,
    split: splits.Split,
    out: Path,
) -> Augmented:
    from cabwatch.methods.pqdaf.rejection import LEAST_SHARE, rejection_sample

    done = rejection_sample(requests, ratio, how)

    kept, unscored = len(done.kept), sum(o.score is None and not o.kept for o in done.tried)
    note = f"{kept:,} of {len(done.tried):,} generated frames "
    if not how.scorer:
        note = f"{kept:,} frames were generated, and no filter was used."
    elif how.threshold is None:
        note += "were among the best of their class."
    else:
        note += f"scored {how.threshold:g} or more."
    note += f" For {unscored:,} the scorer's answer was not a number." * bool(unscored)
    if done.failed:
        sheet = write_sheet(done, note, requests.folder)
        raise InputError(
            f"{note} That is under {LEAST_SHARE:.0%}, so no data set was written. Look at {sheet}. "
            "Then lower --threshold, choose another --scorer, or train for more --steps."
        )
    counts = Counter(one.frame.label for one in done.kept)
    if short := [
        f"{name} {counts[name]} of {n}" for name, n in done.wanted.items() if counts[name] < n
    ]:
        log.warning(
            f"Some classes have fewer generated frames than were wanted: {', '.join(short)}."
        )
    with atomic_write(out) as draft:
        write_frames(split, done.kept, requests.generator.record.drivers, draft)
        write_sheet(done, note, draft)
    remove_work(requests.folder)
    return Augmented(out, len(split.used), kept, len(done.tried) - kept, unscored, done.ratio)
