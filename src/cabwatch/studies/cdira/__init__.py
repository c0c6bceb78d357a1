"""The experiments of C-DIRA's paper."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cabwatch.data.dataset import Dataset
from cabwatch.methods.settings import BaselineSettings, CDiraSettings
from cabwatch.metrics import confusion
from cabwatch.report.study import Row, Section
from cabwatch.studies import protocols, scores
from cabwatch.studies.cdira import claims, clusters, costs, paper, robustness, routing
from cabwatch.studies.cdira.paper import CDIRA, MOBILENET, NETWORKS
from cabwatch.studies.cdira.probing import Probe
from cabwatch.studies.experiment import Experiment
from cabwatch.studies.presets import Preset
from cabwatch.studies.protocols import BY_FRAME, UNSEEN
from cabwatch.studies.runner import NO_WEIGHTS, Entry, Results, Runner

TITLE = "C-DIRA, reproduced"
_ABLATED: dict[str, dict[str, Any]] = {
    paper.NO_ROI: {"routing": "never"},
    paper.NO_ADVERSARY: {"domains": "none"},
    paper.NO_ROUTING: {"routing": "always"},
}
_TUNED = ", tuned"


def run(runner: Runner, datasets: Sequence[Dataset], _: str | None) -> list[Section]:
    (data,), preset = datasets, runner.preset
    classes, probe = data.classes, Probe(preset.corrupted)
    both = {BY_FRAME: protocols.by_frame(data, preset.seeds, parts=10, turns=1)}
    if unseen := protocols.unseen_drivers(data, preset.seeds, preset.folds):
        both[UNSEEN] = unseen
    left_out = {clusters.LEFT_OUT: clusters.folds(data, preset)}

    networks = _networks(preset)
    entries: list[Entry] = []
    for name, plain in networks.items():
        cheap = preset.rivals == "cheap" and name not in {CDIRA, MOBILENET}
        splits = {BY_FRAME: both[BY_FRAME]} if cheap else both
        entries.append((name, replace(plain, probe=probe), splits))
        if preset.recipe == "paper":
            entries.append((name + _TUNED, _changed(plain, recipe="tuned"), splits))
    entries += [(name, _changed(networks[CDIRA], **less), both) for name, less in _ABLATED.items()]
    entries += [(name, networks[name], left_out) for name in (CDIRA, MOBILENET)]
    results = runner.run(entries, classes)
    measured = costs.costs(runner, list(networks)[1:], len(classes))

    own = {protocol: results[CDIRA, protocol] for protocol in both}
    figures: dict[str, float | None] = {name: one.accuracy for name, one in NETWORKS.items()}
    figures |= dict.fromkeys(name for name, *_ in entries if name.endswith(_TUNED))
    remarks = {name: _remark(runner, name, networks.get(name)) for name in NETWORKS}
    ablations = {CDIRA: figures[CDIRA]} | paper.ABLATIONS
    shown = list(both)[-1]
    return [
        claims.section(classes, results, list(both), measured, probe),
        Section(
            "accuracy",
            "Accuracy",
            _how_trained(preset, networks[CDIRA]),
            _rows(classes, results, list(both), figures, remarks),
        ),
        costs.section(measured),
        Section(
            "ablations",
            "Ablations",
            "Each is trained anew. Without routing, every frame takes the ROI path.",
            _rows(classes, results, list(both), ablations, {}),
        ),
        routing.sweep(classes, own),
        routing.by_class(classes, own),
        routing.saliency(classes, shown, own[shown][0]),
        robustness.section(classes, results, probe),
        clusters.section(classes, results),
    ]


def _networks(preset: Preset) -> dict[str, Experiment]:
    """C-DIRA and its baselines, all with one recipe."""
    shared: dict[str, Any] = {"recipe": preset.recipe, "size": preset.size or 224}
    shared["label_smoothing"] = 0
    # The ROI keeps its share of a smaller map.
    top_k = math.ceil(CDiraSettings().top_k * (shared["size"] / 224) ** 2)
    networks = {CDIRA: Experiment("cdira", CDiraSettings(**shared, top_k=top_k))}
    for name, published in NETWORKS.items():
        if published.backbone and (name == MOBILENET or preset.rivals != "none"):
            networks[name] = Experiment("baseline", BaselineSettings(**shared), published.backbone)
    return {name: replace(one, epoch_share=preset.epoch_share) for name, one in networks.items()}


def _changed(experiment: Experiment, **changes: Any) -> Experiment:
    assert experiment.settings is not None
    return replace(experiment, settings=replace(experiment.settings, **changes))


def _remark(runner: Runner, name: str, experiment: Experiment | None) -> str | None:
    absent = experiment and not runner.has_weights(experiment.backbone)
    return "; ".join(filter(None, [NO_WEIGHTS if absent else "", paper.REMARKS.get(name)])) or None


def _how_trained(preset: Preset, cdira: Experiment) -> str:
    side, cut = preset.size or 224, f", cut to {cdira.epochs} epochs" if cdira.epochs else ""
    return (
        f"Every network has the {preset.recipe} recipe{cut}, at {side} x {side}. The split by "
        "frame is 80%, 10% and 10%. The paper's are from 22,424 State Farm frames at 224 x 224."
    )


def _rows(
    classes: Sequence[str],
    results: Results,
    names: Sequence[str],
    figures: Mapping[str, float | None],
    remarks: Mapping[str, str | None],
) -> list[Row]:
    tallies, rows = scores.tallies_of(classes, results), []
    metrics = {"precision": confusion.precision, "recall": confusion.recall, "F1": confusion.f1}
    for name, figure in figures.items():
        row: Row = {"network": name, "paper": figure}
        row |= scores.accuracy_cells(classes, results, name, names)
        for protocol in names:
            if tally := tallies.get((name, protocol)):
                row |= {f"{m}, {protocol}": tally.value(f) for m, f in metrics.items()}
        rows.append(row | {"remark": remarks.get(name)})
    return rows
