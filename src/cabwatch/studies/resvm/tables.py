"""One data set's scores, as the study shows them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from cabwatch import behaviours
from cabwatch.metrics import confusion
from cabwatch.report import plots
from cabwatch.report.study import Row, Section
from cabwatch.studies import scores
from cabwatch.studies.resvm import paper
from cabwatch.studies.resvm.paper import RESVM, Published
from cabwatch.studies.runner import NO_WEIGHTS, Results, median_time

CLASSES = (behaviours.SAFE, behaviours.DISTRACTED)
FORMATS = dict.fromkeys(("s to fit", "ms a frame"), ".1f")
_RATES = np.linspace(0, 1, 51)


@dataclass(frozen=True)
class Tables:
    results: Results
    protocols: Sequence[str]
    column: int | None
    """Of the paper's figures."""
    latencies: Mapping[str, np.ndarray]
    """By backbone."""

    @cached_property
    def tallies(self) -> scores.Tallies:
        return scores.tallies_of(CLASSES, self.results)

    def compared(
        self, name: str, title: str, note: str, rivals: Mapping[str, Published]
    ) -> Section:
        rows = [self._row(*one) for one in ({RESVM: paper.OURS} | dict(rivals)).items()]
        rows.append(self._majority())
        formats = FORMATS | {f"ROC-AUC, {protocol}": ".3f" for protocol in self.protocols}
        return Section(name, title, note, rows, formats)

    def roc(self, names: Iterable[str]) -> Section:
        curves: dict[str, np.ndarray] = {}
        pictures = []
        run = [name for name in names if (name, self.protocols[0]) in self.results]
        for protocol in self.protocols:
            own = {name: roc_curve(*self._pooled(name, protocol))[:2] for name in run}
            pictures.append(plots.lines(protocol, "safe frames flagged", "distracted ones", own))
            curves |= {f"{name}, {protocol}": np.interp(_RATES, *own[name]) for name in run}
        rows: list[Row] = [
            {"safe frames flagged": rate, **{name: float(own[n]) for name, own in curves.items()}}
            for n, rate in enumerate(_RATES.tolist())
        ]
        note = "Of every fold's test frames together."
        return Section("roc", "ROC curves", note, rows, plots=pictures, folded=True)

    def claims(self, networks: Iterable[str], apart: float) -> Section:
        rivals = {"network": list(networks), "classifier": list(paper.CLASSIFIERS)}
        verdicts = {
            f"It beats every other {kind}": [
                scores.beats(self.tallies, protocol, RESVM, names) for protocol in self.protocols
            ]
            for kind, names in rivals.items()
        }
        if self.column == paper.STATE_FARM and (figures := paper.OURS.accuracy):
            reached = [scores.reaches(self.tallies[RESVM, p], figures[0]) for p in self.protocols]
            verdicts = {f"It scores {figures[0]:.1%}": reached} | verdicts
        rows: list[Row] = [
            {"the paper's claim": text, **dict(zip(self.protocols, own, strict=True))}
            for text, own in verdicts.items()
        ]
        others = {
            "Classes are farther apart than they are wide": scores.held(
                apart == 1, f"true of {apart:.0%} of pairs"
            ),
            "It is faster than every network but the ResNets": self._faster(),
        }
        rows += [{"the paper's claim": text, "other": own} for text, own in others.items()]
        note = "In accuracy, against the best rival that was run."
        return Section("claims", "Which claims held", note, rows)

    def _row(self, name: str, published: Published) -> Row:
        row: Row = {"model": name, "paper": self._published(published.accuracy)}
        if (name, self.protocols[0]) not in self.results:
            return row | {"remark": NO_WEIGHTS}
        for protocol in self.protocols:
            row |= scores.accuracy_cells(CLASSES, self.results, name, [protocol])
            row[f"balanced, {protocol}"] = self.tallies[name, protocol].estimate(confusion.recall)
            row[f"ROC-AUC, {protocol}"] = float(roc_auc_score(*self._pooled(name, protocol)))
        outcomes = self.results[name, self.protocols[0]]
        return row | {
            "s to fit": median_time(outcomes),
            "ms a frame": float(self.latencies[published.backbone]),
            "paper's seconds": self._published(published.seconds),
        }

    def _majority(self) -> Row:
        row: Row = {"model": "always the larger class"}
        for protocol in self.protocols:
            tests = [outcome.fold.split.test for outcome in self.results[RESVM, protocol]]
            guessing = [
                scores.Tally(CLASSES, ((test, np.full(len(test), guess)) for test in tests))
                for guess in range(len(CLASSES))
            ]
            best = max(guessing, key=scores.Tally.value)
            row |= {
                protocol: best.estimate(),
                f"balanced, {protocol}": best.value(confusion.recall),
            }
        return row

    def _faster(self) -> str:
        names = [name for name in paper.NETWORKS if not name.startswith("ResNet")]
        times = {name: self.latencies.get(paper.NETWORKS[name].backbone) for name in names}
        if not (run := {name: float(time) for name, time in times.items() if time is not None}):
            return "not run"
        ours, others = self.latencies[paper.RESNET], [f"{n} {t:.0f}" for n, t in run.items()]
        evidence = f"{ours:.0f} ms a frame, against {', '.join(others)}"
        return scores.held(bool(ours < min(run.values())), evidence)

    def _pooled(self, name: str, protocol: str) -> tuple[list[bool], np.ndarray]:
        outcomes = self.results[name, protocol]
        truth = [f.label == behaviours.DISTRACTED for o in outcomes for f in o.fold.split.test]
        return truth, np.concatenate([np.diff(o.found["logits"])[:, 0] for o in outcomes])

    def _published(self, figures: Sequence[float] | None) -> float | None:
        return None if figures is None or self.column is None else figures[self.column]
