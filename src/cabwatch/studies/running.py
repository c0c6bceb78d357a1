"""From a study's name to its page."""

import importlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cabwatch import launch
from cabwatch.data import fingerprints
from cabwatch.data.dataset import Dataset
from cabwatch.data.reading import DataLike, read_dataset
from cabwatch.errors import InputError, needs_extra
from cabwatch.inference.graph import thread_count
from cabwatch.methods.pqdaf.settings import GeneratorSettings, Sampling, ScorerLike, parse
from cabwatch.methods.registry import METHODS
from cabwatch.methods.settings import KiD3Settings
from cabwatch.progress import warn_of
from cabwatch.report.study import Findings, write_study
from cabwatch.storage import PathLike
from cabwatch.studies import STUDIES
from cabwatch.studies.presets import PRESETS, Preset

_OPTIONS = {
    "compare": ("methods", "folds"),
    "kid3": ("settings",),
    "pqdaf": ("generator_settings", "sampling", "scorer", "threshold"),
}


def study(
    name: str,
    data: DataLike | Sequence[DataLike],
    out: PathLike,
    preset: str | Preset = "quick",
    *,
    seeds: int | None = None,
    methods: str | Sequence[str] = (),
    folds: int | Sequence[int] = (),
    settings: KiD3Settings | None = None,
    generator_settings: GeneratorSettings | None = None,
    sampling: Sampling | None = None,
    scorer: ScorerLike | None = None,
    threshold: float | None = None,
    safe_class: str | None = None,
    view: str | None = None,
    rate: float | None = None,
    threads: int | None = None,
    device: str = "cpu",
) -> Findings:
    """Run a paper's experiments, and write their page and tables to `out`.

    `resvm` takes several data sets. `compare` can be run for some `methods` or `folds` at a time.
    `settings` are for `kid3`. `generator_settings`, `sampling`, `scorer` and `threshold` are for
    `pqdaf`, as in `augment`. `view` and `rate` are for videos.
    Called again, it does only what is still to do.
    """
    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}. Choose from {', '.join(STUDIES)}.")
    if isinstance(preset, str) and preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    preset = PRESETS[preset] if isinstance(preset, str) else preset
    preset = preset if seeds is None else replace(preset, seeds=seeds, draws=seeds)
    if preset.seeds < 1:
        raise InputError("The number of seeds must be 1 or more.")
    given = {
        "methods": [methods] if isinstance(methods, str) else list(methods) or None,
        "folds": [folds] if isinstance(folds, int) else list(folds) or None,
        "settings": settings and METHODS["kid3"].checked(settings),
        "generator_settings": generator_settings,
        "sampling": sampling,
        "scorer": scorer,
        "threshold": threshold,
    }
    options = {option: value for option, value in given.items() if value is not None}
    if foreign := [option for option in options if option not in _OPTIONS.get(name, ())]:
        raise InputError(f"The study `{name}` takes no {foreign[0]}.")
    if launch.count() > 1:
        raise InputError("A study starts its own processes. Run it without a launcher.")
    sources = list(data) if isinstance(data, Sequence) and not isinstance(data, str) else [data]
    if len(sources) != 1 and not (sources and name == "resvm"):
        raise InputError(f"The study `{name}` takes one data set, not {len(sources)}.")
    work = Path(out) / f"{name}.results"
    if Path(out).exists() and not work.exists() and any(Path(out).iterdir()):
        raise InputError(f"{out} holds files that are not this study's. Choose another --out.")
    with needs_extra("synthesis" if name == "pqdaf" else "train"):
        module = importlib.import_module(f"cabwatch.studies.{name}")
        from cabwatch.studies.runner import Runner

    # Frames cut from videos keep their place, so that a second run knows them.
    cut: dict[str, Any] = {"view": view, "rate": rate, "frames": work / "frames"}
    datasets = [
        _checked(read_dataset(source, **cut, threads=thread_count(threads)), threads)
        for source in sources
    ]
    work.mkdir(parents=True, exist_ok=True)
    runner = Runner(work, preset, thread_count(threads), device)
    sections = module.run(runner, datasets, safe_class, **options)
    return write_study(module.TITLE, _notes(name, datasets, preset), sections, Path(out))


def parse_settings(name: str, preset: str, pairs: Sequence[str]) -> dict[str, Any]:
    """The arguments of `study` that texts such as `triplets=files` stand for."""
    if not pairs:
        return {}
    if name == "kid3":
        return {"settings": METHODS[name].parse(pairs)}
    if name != "pqdaf":
        raise InputError(f"The study `{name}` has nothing to --set. kid3 and pqdaf have.")
    generator_settings, sampling = parse(PRESETS[preset].generator, pairs)
    return {"generator_settings": generator_settings, "sampling": sampling}


def _checked(data: Dataset, threads: int | None) -> Dataset:
    """A study makes its own splits, so those that the data comes with are dropped."""
    data = fingerprints.verify(data, threads)
    warn_of(data.problems)
    if len(data.classes) < 2:
        raise InputError(f"{data.source}: a study needs readable frames of two classes or more.")
    return replace(data, frames=tuple(replace(frame, part=None) for frame in data.frames))


def _notes(name: str, datasets: Sequence[Dataset], preset: Preset) -> list[str]:
    sizes = [
        f"{data.name}: {len(data):,} frames, {len(data.classes)} classes, "
        f"{len(data.drivers) or 'unnamed'} drivers."
        for data in datasets
    ]
    seeds = f"{preset.seeds} seeds" if preset.seeds > 1 else "one seed"
    folds = preset.folds
    if name == "pqdaf":
        seeds, folds = "a seed for each draw of shots", preset.generators
    return [
        f"{' '.join(sizes)} The preset is {preset.name}, with {seeds}.",
        "A split by frame is the papers' protocol: the same drivers are on both sides, which "
        f"flatters a model. Unseen drivers is the mean of {folds} of 4 folds of whole drivers, "
        "and needs the ids of three or more. Choices are made on validation frames.",
        "Intervals are 95%, from resampling drivers. They leave out the luck of the seed, which "
        "can be two points on unseen drivers. A claim is not shown where its interval spans zero.",
    ]
