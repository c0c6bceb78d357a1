"""The experiments of ReSVM's paper, on each data set that is given."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset
from cabwatch.engine.encoder import open_encoder
from cabwatch.methods.settings import ReSvmSettings
from cabwatch.metrics import confusion
from cabwatch.report.study import Row, Section
from cabwatch.storage import free_name
from cabwatch.studies import protocols, scores
from cabwatch.studies.experiment import Arrays, Experiment
from cabwatch.studies.presets import Preset
from cabwatch.studies.protocols import BY_FRAME, UNSEEN, Fold
from cabwatch.studies.resvm import paper
from cabwatch.studies.resvm.features import layout
from cabwatch.studies.resvm.paper import RESVM, Published
from cabwatch.studies.resvm.tables import CLASSES, Tables
from cabwatch.studies.runner import Runner
from cabwatch.studies.timing import time_interleaved

TITLE = "ReSVM, reproduced"
_TUNED = ", fine-tuned"
_TIMES = (
    "The time to fit is from cached features, and includes choosing C and gamma. The time a frame "
    "is the backbone's, on one thread. The paper's is of whole runs on a GPU."
)


def run(runner: Runner, datasets: Sequence[Dataset], safe_class: str | None) -> list[Section]:
    safes = [behaviours.safe_class(data.classes, safe_class) for data in datasets]
    networks = {} if runner.preset.rivals == "none" else paper.NETWORKS
    names = dict.fromkeys([paper.RESNET, *(one.backbone for one in networks.values())])
    backbones = [name for name in names if name == paper.RESNET or runner.has_weights(name)]
    latencies = runner.measure(_latencies, backbones)

    sections: list[Section] = []
    taken: set[str] = set()
    for data, safe in zip(datasets, safes, strict=True):
        prefix = free_name(behaviours.key("".join(filter(str.isalnum, data.name))) or "data", taken)
        for one in _on(runner, data, safe, networks, latencies):
            if datasets[1:]:
                one = replace(one, name=f"{prefix}_{one.name}", title=f"{data.name}: {one.title}")
            sections.append(one)
    return sections


def _on(
    runner: Runner, data: Dataset, safe: str, networks: dict[str, Published], latencies: Arrays
) -> list[Section]:
    preset, column = runner.preset, paper.column_for(data)
    both = _protocols(data.binary(safe), preset)
    experiments = {
        name: Experiment("resvm", ReSvmSettings(classifier=one.classifier), one.backbone)
        for name, one in ({RESVM: paper.OURS} | networks | paper.CLASSIFIERS).items()
    }
    if preset.rivals == "all":
        tuned = {name + _TUNED: one for name, one in networks.items()}
        experiments |= {
            name: Experiment("baseline", None, one.backbone, preset.epoch_share)
            for name, one in tuned.items()
        }
        networks = networks | tuned
    results = runner.run([(name, one, both) for name, one in experiments.items()], CLASSES)
    tables, features = Tables(results, list(both), column, latencies), layout(data)

    how = f"Safe or distracted. The split by frame is {preset.cross_validation}-fold."
    if column == paper.DRIVFACE:
        how += " The paper's labels were not published: here a turned gaze counts as distracted."
    frozen = "A network is frozen under a softmax head, unless it is marked fine-tuned."
    return [
        tables.claims(networks, features.apart),
        tables.compared("networks", "Networks", f"{how} {frozen} {_TIMES}", networks),
        tables.compared(
            "classifiers", "Classifiers", "On ResNet-50's features.", paper.CLASSIFIERS
        ),
        *([_every_class(runner, data, experiments[RESVM])] if len(data.classes) > 2 else []),
        tables.roc([RESVM, *networks]),
        *features.sections,
    ]


def _every_class(runner: Runner, data: Dataset, resvm: Experiment) -> Section:
    both = _protocols(data, runner.preset)
    results = runner.run([(RESVM, resvm, both)], data.classes)
    row: Row = {"model": RESVM, **scores.accuracy_cells(data.classes, results, RESVM, both)}
    for (_, protocol), tally in scores.tallies_of(data.classes, results).items():
        row[f"balanced, {protocol}"] = tally.estimate(confusion.recall)
    return Section("classes", f"All {len(data.classes)} classes", "Not in the paper.", [row])


def _protocols(data: Dataset, preset: Preset) -> dict[str, list[Fold]]:
    parts = preset.cross_validation
    unseen = protocols.unseen_drivers(data, preset.seeds, preset.folds)
    by_frame = protocols.by_frame(data, preset.seeds, parts, turns=parts)
    return {BY_FRAME: by_frame} | ({UNSEEN: unseen} if unseen else {})


def _latencies(backbones: Sequence[str]) -> Arrays:
    encoders = {name: open_encoder(name, False) for name in backbones}
    frames = {name: np.zeros((*one.size, 3), np.uint8) for name, one in encoders.items()}
    return time_interleaved(
        {name: partial(one.encode, frames[name]) for name, one in encoders.items()}
    )
