"""Labelled frames from spans marked in videos."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.footage import FrameExtractor
from cabwatch.data.spans import Annotations, Span
from cabwatch.errors import InputError, Problem
from cabwatch.media.video import Video
from cabwatch.progress import log, track

_RATE = 2.0
_MOST_A_SPAN = 20
# Marks are made by eye, so the moments around a span's ends belong to neither side.
_INSIDE, _OUTSIDE = 0.25, 1.0
# A seek decodes again from the last key frame, so only a longer gap than this is worth one.
_SEEK = 20.0


class _Moment(NamedTuple):
    """A time at which a frame is wanted."""

    t: float
    span: Span


def frames_from_spans(
    read: Annotations, extractor: FrameExtractor, safe: str | None = None, rate: float | None = None
) -> Dataset:
    """`rate` frames a second from within each span, or by default 2, up to 20 a span."""
    if rate is not None and not 0 < rate < math.inf:
        raise InputError("The rate must be a number above 0.")
    spans, safe = list(read.spans), safe or behaviours.SAFE
    if read.complete:
        read.refuse_bad_rows()
        if not any(behaviours.match(span.label, [safe], safe) for span in spans):
            log.info("No span is marked as safe driving, so unmarked time is taken for it.")
            spans += _unmarked(read.spans, safe, extractor.stream)

    runs = [run for own in _by_video(spans).values() for run in _runs(_moments(own, rate))]
    found = [
        one for run in track(runs, "Taking frames", len(runs)) for one in _take(run, extractor)
    ]
    barren = {moment.span for run in runs for moment in run} - {s for s, _ in found}
    problems = [
        Problem(str(one.file), one.line, f"{one.video.name} has no frame at that time. Left out.")
        for one in spans
        if one in barren
    ]
    frames = {file: Frame(file, span.label, span.driver, video=span.video) for span, file in found}
    return Dataset.of(read.source, list(frames.values()), (*problems, *read.problems))


def _by_video(spans: Iterable[Span]) -> dict[Path, list[Span]]:
    by_video = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        by_video[span.video].append(span)
    return by_video


def _moments(spans: Sequence[Span], rate: float | None) -> list[_Moment]:
    """In order, for one video. None is in, or just before, a span of another class."""
    moments = []
    for span in spans:
        margin = min(_INSIDE, (span.end - span.start) / 4)
        start, end = span.start + margin, span.end - margin
        times = np.arange(start, end, 1 / (rate or min(_RATE, _MOST_A_SPAN / (end - start))))
        for other in (one for one in spans if one.start < span.end and span.start < one.end):
            if behaviours.key(other.label) != behaviours.key(span.label):
                times = times[(times < other.start - _INSIDE) | (times >= other.end)]
        moments += [_Moment(t, span) for t in times.tolist()]
    return sorted(moments, key=lambda moment: moment.t)


def _runs(moments: Sequence[_Moment]) -> Iterator[Sequence[_Moment]]:
    """Those that one pass of the decoder serves."""
    breaks = [n for n, one in enumerate(moments) if not n or one.t > moments[n - 1].t + _SEEK]
    return (moments[first:after] for first, after in pairwise([*breaks, len(moments)]))


def _take(run: Sequence[_Moment], extractor: FrameExtractor) -> Iterator[tuple[Span, Path]]:
    """The first frame at or after each moment, if that is still within its span."""
    waiting, video = deque(run), run[0].span.video
    slack = min(_INSIDE, *(one.span.end - one.t for one in run))
    step = min([slack, *(b.t - a.t for a, b in pairwise(run) if b.t > a.t)])
    for picture in extractor.pictures(video, run[0].t, math.inf, 1 / step):
        while waiting and waiting[0].t <= picture.t + 1e-6:
            if picture.t < (span := waiting.popleft().span).end:
                yield span, extractor.keep(video, picture)
        if not waiting:
            return


def _unmarked(spans: Sequence[Span], safe: str, stream: int | None) -> Iterator[Span]:
    for path, own in _by_video(spans).items():
        with Video.open(path, stream) as video:
            length = video.duration or own[-1].end
        reached = 0.0
        for start, end in (*((s.start, s.end) for s in own), (length + _OUTSIDE, math.inf)):
            if (until := min(start - _OUTSIDE, length)) - reached >= 1 / _RATE:
                yield replace(own[0], start=reached, end=until, label=safe)
            reached = max(reached, end + _OUTSIDE)
