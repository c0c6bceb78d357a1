"""Scoring a model's events on videos with annotated spans."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cabwatch import behaviours
from cabwatch.alerts.events import Event
from cabwatch.data import fingerprints
from cabwatch.data.footage import FrameExtractor
from cabwatch.data.span_frames import frames_from_spans
from cabwatch.data.spans import Annotations, Span, find_spans, read_spans
from cabwatch.errors import InputError, Problem
from cabwatch.inference.lineage import BeforeAndAfter
from cabwatch.media.cards import find_drives
from cabwatch.media.video import UnreadableVideo
from cabwatch.metrics.comparison import Comparison
from cabwatch.metrics.events import EventCounts, EventScores, LabelledSpan, count_events
from cabwatch.metrics.split_names import name_split
from cabwatch.progress import log, track, warn_of
from cabwatch.report.evaluation import check_out, write_evaluation
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.signals.parents import parent_of
from cabwatch.storage import PathLike
from cabwatch.watching.settings import Pipeline, WatchSettings
from cabwatch.watching.watcher import Watcher


def evaluate_videos(
    model: ModelLike,
    annotations: PathLike,
    out: PathLike | None = None,
    settings: WatchSettings | None = None,
    *,
    include_seen: bool = False,
    parent: ModelLike | bool = True,
) -> EventScores:
    """Watch the videos in a CSV of video, start, end and label. Unmarked time counts as safe.

    A `parent` watches them too: by default the one that the model was made from, if there is one.
    """
    settings = settings or WatchSettings()
    check_out(out)
    model = load(model, settings.threads, settings=settings.alerts)
    pipeline = Pipeline(model, replace(settings, duration=None))
    read = read_spans(find_spans(Path(annotations)) or Path(annotations))
    read.refuse_bad_rows()
    by_video: dict[Path, list[Span]] = defaultdict(list)
    for span in read.spans:
        by_video[span.video.resolve()].append(span)
    marked = {
        video: _in_model_terms(model, pipeline, own, read.source) for video, own in by_video.items()
    }

    training, tallies, problems = model.manifest.training, {}, []
    drivers: set[str | None] = set()
    for video, spans in by_video.items():
        if not include_seen and any(training.excludes(span.driver) for span in spans):
            log.info("Left out %s: its driver trained or validated the model.", video)
            continue
        if not include_seen and _was_learnt(model, replace(read, spans=tuple(spans)), settings):
            log.info("Left out %s: the model has learnt from its frames.", video)
            continue
        watcher, events = watch_whole(video, pipeline)
        problems += [*watcher.problems, *watcher.warnings]
        if watcher.frames:
            problems += [
                Problem(str(read.source), span.line, f"it starts after {video.name} ends.")
                for span in spans
                if span.start >= watcher.end
            ]
            tallies[video] = _count(watcher, events, marked[video])
            drivers.update(span.driver for span in spans)
        if slow := sum(end - start for start, end in watcher.slow):
            log.warning(f"{video}: by its speed log, no alert is due for {slow:.0f} s of it.")
    warn_of(problems)
    if not tallies:
        raise InputError(
            f"{read.source} names no video that can be read, is of a new driver, and is new to the "
            "model. Give other videos, or pass --include-seen."
        )

    split = name_split(training, {driver for driver in drivers if not training.excludes(driver)})
    scores = EventScores.of(
        [*tallies.values()], "includes seen" if include_seen else split, problems
    )
    if other := parent_of(model, parent, settings.alerts):
        scored = {video: marked[video] for video in tallies}
        comparison = _compare(Pipeline(other, pipeline.settings), scored, scores)
        scores = replace(scores, comparison=comparison)
    if out is not None:
        write_evaluation(scores, model.name, read.source, Path(out))
    return scores


def watch_whole(video: Path, pipeline: Pipeline) -> tuple[Watcher, list[Event]]:
    (drive,) = find_drives([video], stream=pipeline.settings.stream, fps=pipeline.settings.fps)
    watcher = Watcher(drive, pipeline)
    return watcher, [event for event in watcher.events() if not event.ongoing]


def _count(watcher: Watcher, events: list[Event], spans: list[LabelledSpan]) -> EventCounts:
    return count_events(events, spans, watcher.pipeline.alerting, watcher.end, watcher.slow)


def _compare(
    parent: Pipeline, marked: dict[Path, list[LabelledSpan]], after: EventScores
) -> Comparison:
    model, labels = parent.model, [label for signal in parent.signals for label in signal.labels]
    names = {n: behaviours.match(n, labels, model.safe_class) or n for n in after.by_class}
    before = EventCounts()
    for video, spans in track(marked.items(), "Watching with the parent", len(marked)):
        own = [(start, end, names.get(label, label)) for start, end, label in spans]
        before += _count(*watch_whole(video, parent), own)
    by_class = {
        name: BeforeAndAfter(own.spans, min(own.spans, before.found.count(names[name])), own.found)
        for name, own in after.by_class.items()
        if own.spans
    }
    wrong = len(before.wrong), after.false_alerts + after.misnamed_alerts
    return Comparison.of(model.name, "spans", by_class, wrong)


def _was_learnt(model: Model, marked: Annotations, settings: WatchSettings) -> bool:
    """Whether frames of one video's spans, taken as `adapt` takes them, trained the model."""
    if not len(model.fingerprints):
        return False
    with TemporaryDirectory(prefix="cabwatch-") as folder, suppress(UnreadableVideo):
        extractor = FrameExtractor(Path(folder), settings.region, settings.stream, model.threads)
        # With its classes listed, only the marked time is decoded.
        taken = frames_from_spans(replace(marked, classes=model.classes), extractor)
        if len(prints := fingerprints.stack(fingerprints.verify(taken, model.threads).frames)):
            # One frame alike is no sign: a driver sits the same way on every drive.
            alike = fingerprints.resembles(prints, model.fingerprints)
            return bool(fingerprints.equals(prints, model.fingerprints).any() or alike.mean() > 0.5)
    return False


def _in_model_terms(
    model: Model, pipeline: Pipeline, spans: list[Span], source: Path
) -> list[LabelledSpan]:
    marked, labels = [], [label for signal in pipeline.signals for label in signal.labels]
    for span in spans:
        name = model.manifest.class_for(span.label) or behaviours.match(
            span.label, labels, model.safe_class
        )
        if name is None:
            raise InputError(
                f"{source}, line {span.line}: the model has no class {span.label!r}. "
                f"Its classes are {', '.join(model.classes)}."
            )
        if name != model.safe_class:
            marked.append((span.start, span.end, name))
    return marked
