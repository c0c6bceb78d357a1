"""Scoring a model on a table of clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cabwatch import behaviours
from cabwatch.data.clips import Clip, find_clips, read_clips
from cabwatch.errors import InputError, Problem
from cabwatch.evaluation.videos import watch_whole
from cabwatch.inference.lineage import BeforeAndAfter
from cabwatch.metrics.clips import ClipCounts, ClipResult, ClipScores
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.split_names import name_split
from cabwatch.progress import log, track, warn_of
from cabwatch.report.evaluation import check_out, write_evaluation
from cabwatch.signals.descriptions import BUILT_IN
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.signals.observer import BUILT_IN_SPECS
from cabwatch.signals.parents import parent_of
from cabwatch.storage import PathLike
from cabwatch.watching.settings import Pipeline, WatchSettings


def evaluate_clips(
    model: ModelLike,
    table: PathLike,
    out: PathLike | None = None,
    settings: WatchSettings | None = None,
    *,
    include_seen: bool = False,
    parent: ModelLike | bool = True,
) -> ClipScores:
    """Watch the videos in a CSV that has `yes`, `no` or `brief` under each behaviour's name.

    A `parent` watches them too: by default the one that the model was made from, if there is one.
    """
    settings = settings or WatchSettings()
    check_out(out)
    model = load(model, settings.threads, settings=settings.alerts)
    pipeline = Pipeline(model, replace(settings, duration=None))
    source = find_clips(Path(table), columns_for(model)) or Path(table)
    clips, training = read_clips(source, columns_for(model)), model.manifest.training
    results, problems, scored = [], list[Problem](), []
    for clip in track(clips, "Watching", len(clips)):
        if not include_seen and training.excludes(clip.driver):
            log.info("Left out %s: its driver trained or validated the model.", clip.video)
            continue
        watcher, events = watch_whole(clip.video, pipeline)
        problems += watcher.problems
        if watcher.frames:
            results.append(ClipResult.of(clip, events, watcher.end))
            scored.append(clip)
    warn_of(problems)
    if not results:
        raise InputError(f"{source} names no video that can be read and is of a new driver.")
    split = name_split(training, {c.driver for c in clips if not training.excludes(c.driver)})
    scores = ClipScores.of(results, "includes seen" if include_seen else split, problems)
    if other := parent_of(model, parent, settings.alerts):
        scores = replace(
            scores, comparison=_compare(Pipeline(other, pipeline.settings), scored, scores)
        )
    if out is not None:
        write_evaluation(scores, model.name, source, Path(out))
    return scores


def _compare(parent: Pipeline, clips: Sequence[Clip], after: ClipScores) -> Comparison:
    results = []
    for clip in track(clips, "Watching with the parent", len(clips)):
        watcher, events = watch_whole(clip.video, parent)
        results.append(ClipResult.of(clip, events, watcher.end))
    by_class = {
        name: BeforeAndAfter(own.shown, ClipCounts.of(results, name).found, own.found)
        for name, own in after.by_behaviour.items()
        if own.shown
    }
    wrong = ClipCounts.of(results).false_alerts, after.total.false_alerts
    return Comparison.of(parent.model.name, "clips", by_class, wrong)


def columns_for(model: Model) -> list[str]:
    """The behaviours that a table may mark. One that the model cannot find counts as missed."""
    built_in = [*BUILT_IN, *(label for spec in BUILT_IN_SPECS for label in spec.labels)]
    own = (name for name in model.classes if name != model.safe_class)
    return [*built_in, *map(behaviours.key, own)]
