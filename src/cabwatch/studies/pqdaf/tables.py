"""The scores of PQ-DAF's trials, as its study shows them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cabwatch.methods.pqdaf.rejection import Samples
from cabwatch.methods.pqdaf.settings import NO_FILTER, AugmentSettings
from cabwatch.metrics import confusion
from cabwatch.report.study import Estimate, Row
from cabwatch.studies import scores
from cabwatch.studies.pqdaf import rivals
from cabwatch.studies.pqdaf.trials import CHEAP, GENERATED, REAL, Trial
from cabwatch.studies.protocols import BY_FRAME, UNSEEN
from cabwatch.studies.runner import NO_WEIGHTS, Results

PROTOCOLS = (BY_FRAME, UNSEEN)


@dataclass(frozen=True)
class Tables:
    classes: Sequence[str]
    settings: AugmentSettings
    results: Results
    samples: Mapping[Trial, Sequence[Samples]]
    """For each draw of each trial that has generated frames."""

    def rows(self, trials: Iterable[Trial]) -> list[Row]:
        return [self._row(trial) for trial in trials]

    def claims(self) -> list[Row]:
        best = max(CHEAP, key=lambda trial: self.accuracy(trial, UNSEEN) or 0)
        pairs = {
            "Generated frames help at 10 shots (17.3 points)": (GENERATED, REAL),
            "And at 30 shots (23.3 points)": (Trial(shots=30, ratio=1), Trial(shots=30)),
            f"They beat the best cheap augmentation, here {best.augmentation} (12.2 points)": (
                GENERATED,
                best,
            ),
            "Three for each real frame beat one (5.3 points)": (Trial(ratio=3), GENERATED),
        }
        filters = {self._filter(t): t for t in self.samples if t._replace(scorer=None) == GENERATED}
        unfiltered = filters.pop(NO_FILTER)
        pairs |= {f"The filter helps: {name}": (t, unfiltered) for name, t in filters.items()}
        rows: list[Row] = []
        for claim, pair in pairs.items():
            leads = {protocol: self._lead(*pair, protocol) for protocol in PROTOCOLS}
            told = {
                p: f"{scores.verdict(one)}: {scores.points(one)}" for p, one in leads.items() if one
            }
            reached = {"ratio reached": self.ratio(pair[0]) if told else None}
            rows.append({"the paper's claim": claim, **reached, UNSEEN: "not run", **told})
        return rows

    def ratio(self, trial: Trial) -> float:
        """That which was reached, over all draws."""
        own = self.samples.get(trial, ())
        return sum(len(one.kept) for one in own) / sum(one.real for one in own) if own else 0.0

    def accuracy(self, trial: Trial, protocol: str) -> float | None:
        outcomes = self.results.get((trial.key, protocol))
        return scores.Tally.of(self.classes, outcomes).value() if outcomes else None

    def _row(self, trial: Trial) -> Row:
        row: Row = {"model": trial.model, "shots": trial.shots, "frames": self._frames(trial)}
        row |= dict.fromkeys(("filter", "ratio asked", "ratio reached", "classes left empty"))
        if trial.ratio:
            row |= {"filter": self._filter(trial), "ratio asked": float(trial.ratio)}
        if own := self.samples.get(trial):
            empty = [len(one.wanted.keys() - {k.frame.label for k in one.kept}) for one in own]
            row |= {"ratio reached": self.ratio(trial), "classes left empty": float(np.mean(empty))}
        row["paper"], row["paper's F1"] = trial.published
        if not (outcomes := self.results.get((trial.key, UNSEEN))):
            return row | {"remark": NO_WEIGHTS}
        real, split = Trial(trial.model, trial.shots), outcomes[0].fold.split
        return row | {
            "draws": len({outcome.fold.seed for outcome in outcomes}),
            "real training frames": own[0].real if own else len(split.train),
            **scores.accuracy_cells(self.classes, self.results, trial.key, PROTOCOLS),
            f"F1, {UNSEEN}": scores.Tally.of(self.classes, outcomes).value(confusion.f1),
            f"gain, {UNSEEN}": None if trial == real else self._lead(trial, real, UNSEEN),
        }

    def _frames(self, trial: Trial) -> str:
        if trial.augmentation:
            is_ours = trial.augmentation == rivals.OURS
            return f"real, with {'our augmentation' if is_ours else trial.augmentation}"
        ratio = self.ratio(trial) if trial in self.samples else trial.ratio
        return f"real and 1:{round(ratio, 2):g} generated" if trial.ratio else "real"

    def _filter(self, trial: Trial) -> str:
        scorer, threshold = self.settings.scorer, self.settings.threshold
        name = "your function" if callable(scorer) else Path(scorer).name
        is_fixed = threshold is not None and scorer != NO_FILTER
        return trial.scorer or (f"{name} at {threshold:g}" if is_fixed else name)

    def _lead(self, trial: Trial, other: Trial, protocol: str) -> Estimate | None:
        """On the draws that both have."""
        both = [self.results.get((one.key, protocol), ()) for one in (trial, other)]
        if not (seeds := set.intersection(*({o.fold.seed for o in own} for own in both))):
            return None
        ours, theirs = ([o for o in own if o.fold.seed in seeds] for own in both)
        return scores.Tally.of(self.classes, ours).lead(scores.Tally.of(self.classes, theirs))
