"""Labelled frames from spans marked in videos."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cabwatch import behaviours
from cabwatch.data.dataset import Dataset, Frame
from cabwatch.data.footage import Cutter
from cabwatch.data.spans import Span, read_spans
from cabwatch.errors import InputError, Problem
from cabwatch.media.video import Video
from cabwatch.progress import log, track

_RATE = 2.0
_MOST_A_SPAN = 20
# Marks are made by eye, so the moments around a span's ends belong to neither side.
_INSIDE, _OUTSIDE = 0.25, 1.0


def read_marked(path: Path, cutter: Cutter, safe: str | None) -> Dataset:
    """Frames from within each span. If no span is of safe driving, unmarked time is."""
    read = read_spans(path)
    if read.problems:  # Without its row, a distraction could be learnt as safe driving.
        raise InputError("\n".join(map(str, read.problems[:10])) + "\nCorrect or remove the rows.")
    spans, safe = list(read.spans), safe or behaviours.SAFE
    if not any(behaviours.match(span.label, [safe], safe) for span in spans):
        log.info("No span is marked as safe driving, so unmarked time is taken for it.")
        spans += _unmarked(read.spans, safe, cutter.stream)

    frames, problems = [], []
    for span in track(spans, "Taking frames", len(spans)):
        margin = min(_INSIDE, (span.end - span.start) / 4)
        start, end = span.start + margin, span.end - margin
        files = list(cutter.video(span.video, start, end, min(_RATE, _MOST_A_SPAN / (end - start))))
        frames += [Frame(file, span.label, span.driver) for file in files]
        if not files:
            message = f"{span.video.name} has no frame at that time. Left out."
            problems.append(Problem(str(path), span.line, message))
    labels = defaultdict(set)
    for frame in frames:
        labels[frame.path].add(behaviours.key(frame.label))
    single = {frame.path: frame for frame in frames if len(labels[frame.path]) == 1}
    return Dataset.of(path, list(single.values()), problems)


def _unmarked(spans: Sequence[Span], safe: str, stream: int | None) -> Iterator[Span]:
    by_video = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        by_video[span.video].append(span)
    for path, own in by_video.items():
        with Video.open(path, stream) as video:
            length = video.duration or own[-1].end
        reached = 0.0
        for start, end in (*((s.start, s.end) for s in own), (length + _OUTSIDE, math.inf)):
            if (until := min(start - _OUTSIDE, length)) - reached >= 1 / _RATE:
                yield replace(own[0], start=reached, end=until, label=safe)
            reached = max(reached, end + _OUTSIDE)
