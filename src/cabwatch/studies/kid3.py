"""The experiments of KiD3's paper: what scene graphs and pose add to an image embedding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from cabwatch.cache import folder_key
from cabwatch.data.dataset import Dataset
from cabwatch.errors import InputError
from cabwatch.methods import kid3
from cabwatch.methods.kid3.vision import fit_vision
from cabwatch.methods.settings import KiD3Settings
from cabwatch.metrics import confusion
from cabwatch.perception import triplets
from cabwatch.perception.scene import Scene
from cabwatch.perception.triplets import DRINKS
from cabwatch.progress import log
from cabwatch.report import plots
from cabwatch.report.study import Row, Section
from cabwatch.studies import keys, protocols, scores
from cabwatch.studies.experiment import Arrays, Experiment
from cabwatch.studies.protocols import BY_FRAME, BY_VIDEO, UNSEEN, Fold
from cabwatch.studies.runner import Outcome, Results, Runner

TITLE = "KiD3, reproduced"
VISION, GRAPHS, WHOLE = "vision", "vision and scene graphs", "vision, scene graphs and pose"
SHAPE, POSE = "vision and the graph's shape", "pose alone"
VARIANTS = {
    VISION: {"graph": False, "pose": False},
    GRAPHS: {"pose": False},
    WHOLE: {},
    SHAPE: {"pose": False, "shape_only": True},
    "scene graphs alone": {"vision": False, "pose": False},
    POSE: {"vision": False, "graph": False},
}
_PAPER = {VISION: (0.7964, 0.81), GRAPHS: (0.891, 0.89), WHOLE: (0.905, 0.91)}
"""Accuracy and F1 on SynDD1, from its Table 2."""
_RECIPES: tuple[Literal["tuned", "paper"], ...] = ("tuned", "paper")
_CLAIMS = {
    "Scene graphs add to vision (9.5 points)": (GRAPHS, VISION),
    "Pose adds to those (1.4 points)": (WHOLE, GRAPHS),
    "The whole beats vision (10.9 points)": (WHOLE, VISION),
    "The graph's shape alone adds to vision, as in its code": (SHAPE, VISION),
    "Not in the paper: the whole beats pose alone": (WHOLE, POSE),
}


@dataclass(frozen=True)
class Ablation(Experiment):
    """Every variant, on one tuned encoder. It gives each one's logits under its name."""

    code = ("studies/kid3.py",)

    def identity(self, fold: Fold) -> tuple[object, ...]:
        settings, frames = self.resolved_settings, (*fold.split.used, *fold.split.test)
        stated = [triplets.read(frame.path) for frame in frames if settings.triplets == "files"]
        parts = list(map(folder_key, (settings.detector, settings.estimator)))
        encoder = settings.encoder != "frozen" and keys.methods([settings.encoder])
        return *super().identity(fold), stated, parts, encoder, keys.recipes(kid3.vision)

    def run_fold(self, fold: Fold, classes: tuple[str, ...], work: Path) -> Arrays:
        job, split = self.job(fold, classes, work), fold.split
        scenes, (vision, _, head) = kid3.Scenes(job.settings, split.train), fit_vision(job)
        known, unknown = (
            [vision.embed(frames), *scenes.inputs(frames)]
            for frames in ((*split.train, *split.validation), split.test)
        )
        found = {}
        for number, (name, changes) in enumerate(VARIANTS.items()):
            settings, own = replace(job.settings, **changes), work / str(number)
            variant = replace(job, settings=settings, checkpoints=own)
            fusion, *_ = kid3.join(variant, len(scenes.settings.words), known, head)
            found[name] = fusion(*unknown).detach().numpy()
        return found


def run(
    runner: Runner, datasets: Sequence[Dataset], _: str | None, settings: KiD3Settings | None = None
) -> list[Section]:
    (data,), preset = datasets, runner.preset
    settings = settings or KiD3Settings(triplets="files" if _has_triplet_files(data) else "built")
    if settings.shape_only or not (settings.vision and settings.graph and settings.pose):
        raise InputError("The study turns each branch on and off itself. Leave those settings out.")
    splits = {
        BY_FRAME: protocols.by_frame(data, preset.seeds, 10, turns=1),
        BY_VIDEO: protocols.by_video(data, preset.seeds),
        UNSEEN: protocols.unseen_drivers(data, preset.seeds, preset.folds),
    }
    splits = {protocol: folds for protocol, folds in splits.items() if folds}
    entries = [
        (name, Ablation("kid3", replace(settings, recipe=name)), splits) for name in _RECIPES
    ]
    trained = runner.run(entries, data.classes)

    claims: list[Row] = []
    ablation: list[Row] = []
    by_class = []
    for recipe in _RECIPES:
        results = _by_variant(trained, recipe)
        tallies = scores.tallies_of(data.classes, results)
        claims += [
            {
                "the paper's claim": claim,
                "recipe": recipe,
                **{protocol: scores.beats(tallies, protocol, one, [other]) for protocol in splits},
            }
            for claim, (one, other) in _CLAIMS.items()
        ]
        ablation += [
            {"branches": name, "recipe": recipe}
            | dict(zip(("paper", "paper's F1"), _PAPER.get(name, (None, None)), strict=True))
            | scores.accuracy_cells(data.classes, results, name, splits)
            | {f"F1, {one}": tallies[name, one].estimate(confusion.f1) for one in splits}
            for name in VARIANTS
        ]
        by_class.append(_by_class(data.classes, tallies, list(splits)[-1], recipe))
    found = list(
        zip(kid3.Scenes(settings, data.frames[:1]).read(data.frames), data.frames, strict=True)
    )
    seen: list[Row] = [
        {"class": name, **_found([scene for scene, frame in found if frame.label == name])}
        for name in data.classes
    ]
    source = (
        "read from files" if settings.triplets == "files" else "built from objects and keypoints"
    )
    note = (
        f"The paper's figures are on SynDD1, split by video. The triplets here were {source}. "
        "Under the paper's recipe, vision is the tuned classifier itself."
    )
    return [
        Section("claims", "Which claims held", "In accuracy, on the same frames.", claims),
        Section("ablation", "The ablation", note, ablation),
        *by_class,
        Section("found", "What was found", "The share of each class's frames.", seen),
    ]


def _has_triplet_files(data: Dataset) -> bool:
    count = sum(frame.path.with_suffix(triplets.SUFFIX).exists() for frame in data.frames)
    if 0 < count < len(data):
        log.warning(
            f"Only {count:,} of {len(data):,} frames have a {triplets.SUFFIX} file, so triplets "
            "are built for all. --set triplets=files names a file that is missing."
        )
    return count == len(data)


def _by_variant(results: Results, recipe: str) -> Results:
    return {
        (name, protocol): [Outcome(one.fold, {"logits": one.found[name]}) for one in outcomes]
        for (own, protocol), outcomes in results.items()
        if own == recipe
        for name in VARIANTS
    }


def _by_class(
    classes: Sequence[str], tallies: scores.Tallies, protocol: str, recipe: str
) -> Section:
    f1s = {
        name: [tallies[name, protocol].estimate(partial(_f1, n)) for n in range(len(classes))]
        for name in _PAPER
    }
    rows: list[Row] = [
        {"class": label, **{name: own[number] for name, own in f1s.items()}}
        for number, label in enumerate(classes)
    ]
    values = {name: [one.value for one in own] for name, own in f1s.items()}
    plot = plots.bars(f"F1, {protocol}", "F1", classes, values)
    name = "classes" if recipe == "tuned" else f"classes_{recipe}"
    return Section(
        name, f"F1 by class, {recipe} recipe", f"{protocol.capitalize()}.", rows, plots=[plot]
    )


def _f1(number: int, counts: np.ndarray) -> np.ndarray:
    return confusion.by_class(counts)[2, ..., number]


def _found(scenes: Sequence[Scene]) -> Mapping[str, float]:
    held = [{thing for _, how, thing in one.triplets if how == "holding"} for one in scenes]
    return {
        "a pose": float(np.mean([bool(one.keypoints) for one in scenes])),
        "a hand holding a phone": float(np.mean(["phone" in things for things in held])),
        "a hand holding a drink": float(np.mean([bool(DRINKS & things) for things in held])),
    }
