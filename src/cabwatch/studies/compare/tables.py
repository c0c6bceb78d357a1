"""The tables of `study compare`."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from cabwatch.cache import content_key
from cabwatch.data.dataset import Dataset
from cabwatch.metrics import confusion
from cabwatch.report import plots
from cabwatch.report.study import Row, Section
from cabwatch.signals.loading import load
from cabwatch.storage import walk
from cabwatch.studies import scores
from cabwatch.studies.experiment import Arrays
from cabwatch.studies.protocols import UNSEEN, Fold
from cabwatch.studies.runner import Outcome, Runner, median_time
from cabwatch.studies.timing import time_interleaved

_PAPERS = {
    "baseline": (0.995, "State Farm, split by frame, in C-DIRA's paper"),
    "cdira": (0.992, "State Farm, split by frame"),
    "resvm": (0.955, "State Farm in two classes, 10-fold by frame"),
    "kid3": (0.905, "SynDD1 in 18 classes, split by video"),
}
_MEASURES = ("MB", "ms a frame", "minutes to train", "core-minutes")
_HELD_BACK = {"fold2", "fold3"}
"""No design was chosen on these folds of State Farm."""
_NOTE = (
    "Each method has its default training. A mean is shown once all of its folds are done. No "
    "design was chosen on State Farm's folds 2 and 3. The time a frame is from an encoded frame to "
    "its label, on one CPU thread. The time to train is a fold's. It leaves out the teacher, which "
    "has its own row, and the frozen features, poses and objects, which all folds share."
)


def sections(
    runner: Runner, data: Dataset, folds: Sequence[Fold], outcomes: Mapping[str, Sequence[Outcome]]
) -> list[Section]:
    folders = {n: runner.work / str(own[0].found["folder"]) for n, own in outcomes.items() if own}
    frame = data.frames[0].path
    times = runner.measure(_latencies, folders, frame, content_key(frame))
    rows: list[Row] = []
    points = {}
    for name, own in outcomes.items():
        row: Row = {"method": name, **_accuracies(data.classes, folds, own)}
        row["paper"], row["paper's split"] = _PAPERS.get(name, (None, None))
        row |= dict.fromkeys(("parameters", *_MEASURES))
        if own:
            row |= _costs(folders[name], own) | {"ms a frame": float(times[name])}
        if len(own) == len(folds):
            points[name] = [times[name]], [100 * scores.Tally.of(data.classes, own).value()]
        else:
            row["remark"] = f"{len(own)} of {len(folds)} trainings are done"
        rows.append(row)
    models: list[Row] = [
        {
            "method": name,
            "fold": one.fold.name,
            "seed": one.fold.seed,
            "folder": f"{runner.work.name}/{one.found['folder']}",
        }
        for name, own in outcomes.items()
        for one in own
    ]
    plot = plots.lines("Accuracy against time", "ms a frame", "% right, unseen drivers", points)
    formats = dict.fromkeys(_MEASURES, ".1f")
    return [
        Section("methods", "Accuracy and cost", _NOTE, rows, formats, [plot] if points else []),
        Section(
            "models", "Model folders", "They are below this page's folder.", models, folded=True
        ),
    ]


def _accuracies(classes: Sequence[str], folds: Sequence[Fold], outcomes: Sequence[Outcome]) -> Row:
    def tally(names: set[str]) -> scores.Tally | None:
        """None until every seed of those folds is done, so that a column holds like with like."""
        own = [one for one in outcomes if one.fold.name in names]
        done = {o.fold.name for o in own} == names and len(own) == sum(
            f.name in names for f in folds
        )
        return scores.Tally.of(classes, own) if done else None

    by_fold = {fold.name: tally({fold.name}) for fold in folds}
    whole, held_back = tally(set(by_fold)), tally(_HELD_BACK)
    return {
        UNSEEN: whole.estimate() if whole else None,
        f"{UNSEEN}, over seeds ±": scores.seed_spread(classes, outcomes) if whole else None,
        "folds 2 and 3": held_back.estimate() if held_back else None,
        **{name: one.value() if one else None for name, one in by_fold.items()},
        "macro F1": whole.value(confusion.f1) if whole else None,
    }


def _costs(folder: Path, outcomes: Sequence[Outcome]) -> Row:
    wall, processor = (median_time(outcomes, name) for name in ("seconds", "processor seconds"))
    return {
        "parameters": int(outcomes[0].found["parameters"]),
        "MB": sum(file.stat().st_size for file in walk(folder)) / 1e6,
        "minutes to train": wall and wall / 60,
        "core-minutes": processor and processor / 60,
    }


def _latencies(folders: dict[str, Path], frame: Path, _content: bytes) -> Arrays:
    encoded = frame.read_bytes()
    return time_interleaved(
        {name: partial(load(at, 1).predict, encoded) for name, at in folders.items()}
    )
