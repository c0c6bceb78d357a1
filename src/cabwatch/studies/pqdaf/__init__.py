"""The experiments of PQ-DAF's paper: what generated frames buy a few-shot classifier."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cabwatch.data.dataset import Dataset
from cabwatch.errors import InputError
from cabwatch.methods.pqdaf.rejection import Samples
from cabwatch.methods.pqdaf.settings import GeneratorSettings, Sampling, ScorerLike, preset_named
from cabwatch.report.study import Row, Section
from cabwatch.studies import protocols
from cabwatch.studies.pqdaf import figures, paper, trials
from cabwatch.studies.pqdaf.draws import AugmentedFold, Filters
from cabwatch.studies.pqdaf.tables import PROTOCOLS, Tables
from cabwatch.studies.pqdaf.trials import ACCURATE, GENERATED, REAL, RESNET, Trial
from cabwatch.studies.protocols import UNSEEN, Fold
from cabwatch.studies.runner import Outcome, Results, Runner
from cabwatch.training.augmented import triptych

TITLE = "PQ-DAF, reproduced"
_PICTURES = 20
_FORMATS = {"ratio asked": "g", "ratio reached": ".2f", "classes left empty": ".1f"}
_SEEN_SHOTS = (
    "A fifth of the shots validate. Each fold's generator saw all of its training drivers' frames, "
    "without their labels, so it is not few-shot. Split by frame is other frames of the draw's "
    "drivers, which the generator has seen too."
)
_UNSEEN_SHOTS = (
    "As in the paper, all the shots train, and they come from a fifth of the frames that the "
    "generator never saw. Split by frame is other frames of that fifth."
)


def run(
    runner: Runner,
    datasets: Sequence[Dataset],
    _: str | None,
    generator_settings: GeneratorSettings | None = None,
    sampling: Sampling | None = None,
    scorer: ScorerLike | None = None,
    threshold: float | None = None,
) -> list[Section]:
    (data,), preset = datasets, runner.preset
    settings = preset_named(preset.generator).changed(
        generator_settings, sampling, scorer, threshold
    )
    if not (folds := protocols.unseen_drivers(data, 1, preset.generators)):
        raise InputError(f"{data.source}: this study needs the ids of three drivers or more.")
    plan, filters = trials.plan(preset, settings), Filters(data, settings, runner.threads)
    splits: dict[Trial, list[Fold]] = defaultdict(list)
    samples: dict[Trial, list[Samples]] = defaultdict(list)
    generators: list[Row] = []
    # A draw's trials are together, so that a scorer is trained on its shots once.
    turns = [(seed, one) for seed in range(max(plan.values())) for one in plan if seed < plan[one]]
    for fold in folds:  # One generator at a time is in memory.
        augmented = AugmentedFold(runner, fold, settings)
        for seed, trial in turns:
            draw = augmented.draw(trial.shots, seed, trial.experiment(preset).needs_validation)
            own = draw.fold
            if trial.ratio:
                made = augmented.samples(draw, trial.ratio, filters.for_draw(trial.scorer, draw))
                train = (*own.split.train, *(one.frame for one in made.kept))
                own = replace(own, split=replace(own.split, train=train))
                samples[trial].append(made)
            splits[trial].append(own)
        record, last = augmented.generator.record, samples[GENERATED][-plan[GENERATED] :]
        kept = sum(len(one.kept) for one in last) / sum(len(one.tried) for one in last)
        saw = {"frames it saw": record.frames, "drivers": len(record.drivers)}
        generators.append({"fold": fold.name, **saw, "kept, of those tried": kept})
        del augmented
    entries = [(trial.key, trial.experiment(preset), {"": splits[trial]}) for trial in plan]
    results = _by_protocol(
        runner.run(entries, data.classes), {f.name: len(f.split.test) for f in folds}
    )
    return _sections(Tables(data.classes, settings, results, dict(samples)), list(plan), generators)


def _sections(tables: Tables, plan: Sequence[Trial], generators: Sequence[Row]) -> list[Section]:
    plain = sorted(trial for trial in plan if not (trial.scorer or trial.augmentation))
    shots = [t for t in plain if not t.ratio or (t.model, t.ratio) == (RESNET, 1)]
    ratios = [trial for trial in plain if trial.shots == 10 and trial.model != ACCURATE]
    augmentations = tables.rows(t for t in plan if t[:3] in {REAL[:3], GENERATED[:3]})
    augmentations += [
        {"frames": name, "paper": figure, "remark": f"not run: {why}"}
        for name, (figure, why) in paper.NOT_RUN.items()
    ]
    first, note = (
        tables.samples[GENERATED][0],
        _UNSEEN_SHOTS if tables.settings.unseen_shots else _SEEN_SHOTS,
    )
    pictures = list(map(triptych, first.tried[:_PICTURES]))
    sections = [
        Section("claims", "Which claims held", "In accuracy, on the same draws.", tables.claims()),
        Section("shots", "10 and 30 shots", f"The paper's Table II. {note}", tables.rows(shots)),
        Section(
            "augmentations",
            "Augmentations, and the filter",
            "The paper's Table IV and Figure 3, at 10 shots.",
            augmentations,
            frames=figures.augmentations(first),
        ),
        Section(
            "ratios",
            "Ratios and backbones",
            "The paper's Table V and Figure 4, at 10 shots.",
            tables.rows(ratios),
            plots=figures.ratios(tables, ratios),
        ),
        Section(
            "generator",
            "The generator",
            "Source, asked pose and result.",
            generators,
            frames=pictures,
        ),
    ]
    return [replace(section, formats=_FORMATS) for section in sections]


def _by_protocol(results: Results, unseen: Mapping[str, int]) -> Results:
    """`unseen` is how many of each fold's test frames, the first, are of unseen drivers."""

    def part(outcome: Outcome, protocol: str) -> Outcome:
        fold, count = outcome.fold, unseen[outcome.fold.name]
        own = slice(count) if protocol == UNSEEN else slice(count, None)
        split = replace(fold.split, test=fold.split.test[own])
        return Outcome(replace(fold, split=split), {"logits": outcome.found["logits"][own]})

    parts = {
        (name, protocol): [part(outcome, protocol) for outcome in outcomes]
        for (name, _), outcomes in results.items()
        for protocol in PROTOCOLS
    }
    return {key: own for key, own in parts.items() if all(one.fold.split.test for one in own)}
