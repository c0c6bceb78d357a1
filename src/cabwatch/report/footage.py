"""Clips of events, and a copy of the drive with its labels drawn on."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cabwatch.media.cards import Drive
from cabwatch.media.encoding import VideoWriter
from cabwatch.media.resizing import Pixels
from cabwatch.media.video import Picture, UnreadableVideo, Video
from cabwatch.media.view import Region
from cabwatch.monitor.events import Event
from cabwatch.progress import progress
from cabwatch.report import captions
from cabwatch.storage import whole

_MARGIN = 2.0
_LONGEST_CLIP = 60.0
_WIDTH = 960
# Seeking restarts from a key frame, so it pays only over a longer stretch than this.
_WORTH_SEEKING = 10.0


@dataclass(frozen=True)
class Footage:
    """A drive, to be read again once its events are known."""

    drive: Drive
    stream: int | None
    threads: int

    def write_clips(self, events: Sequence[Event], folder: Path) -> None:
        """One pass over each stretch of nearby events feeds all their clips."""
        stretches: list[list[tuple[float, float, Path]]] = []
        reach = -np.inf
        for clip in sorted((*_extent(e), folder / e.clip) for e in events if e.clip):
            if clip[0] > reach + _WORTH_SEEKING:
                stretches.append([])
            stretches[-1].append(clip)
            reach = max(reach, clip[1])
        with progress("Cutting clips", sum(map(len, stretches))) as advance:
            for clips in stretches:
                self._write_stretch(clips)
                advance(len(clips))

    def write_annotated(
        self, events: Sequence[Event], end: float, region: Region | None, path: Path
    ) -> None:
        waiting, current = sorted(events, key=lambda event: -event.start), []
        with (
            whole(path) as draft,
            VideoWriter(draft, threads=self.threads) as writer,
            progress("Annotating", end) as advance,
        ):
            before = 0.0
            for t, picture in self._between(0.0, end):
                while waiting and waiting[-1].start <= t:
                    current.append(waiting.pop())
                current = [event for event in current if t <= event.end]
                writer.write(_annotate(_scaled(picture), current, region), t)
                advance(t - before)
                before = t

    def _write_stretch(self, clips: list[tuple[float, float, Path]]) -> None:
        waiting = clips[::-1]
        writing: dict[tuple[float, float, Path], tuple[ExitStack, VideoWriter]] = {}
        with ExitStack() as everything:
            for t, picture in self._between(clips[0][0], max(end for _, end, _ in clips)):
                for done in [clip for clip in writing if clip[1] < t]:
                    writing.pop(done)[0].close()
                while waiting and waiting[-1][0] <= t:
                    clip, files = waiting.pop(), everything.enter_context(ExitStack())
                    draft = files.enter_context(whole(clip[2]))
                    writer = files.enter_context(VideoWriter(draft, threads=self.threads))
                    writing[clip] = files, writer
                if writing:
                    pixels = _scaled(picture)
                    for (start, _, _), (_, writer) in writing.items():
                        writer.write(pixels, t - start)

    def _between(self, start: float, end: float) -> Iterator[tuple[float, Picture]]:
        last = -1.0
        for segment in self.drive.segments:
            if self.drive.at(start).start <= segment.start <= end:
                with suppress(UnreadableVideo), Video.open(segment.path, self.stream) as video:
                    for picture in video.pictures(
                        None, self.threads, max(0, start - segment.start)
                    ):
                        if (t := segment.start + picture.t) > end:
                            return
                        if t > last:
                            last = t
                            yield t, picture


def _extent(event: Event) -> tuple[float, float]:
    start = max(0.0, (event.start if event.since is None else event.since) - _MARGIN)
    return start, min(event.end + _MARGIN, start + _LONGEST_CLIP)


def _scaled(picture: Picture) -> Pixels:
    return picture.rgb(_WIDTH / max(picture.size))


def _annotate(pixels: Pixels, events: Sequence[Event], region: Region | None) -> Pixels:
    kinds = {event.kind: event for event in events}
    if unseen := kinds.get("cannot_see"):
        text, colour = f"cannot see: {unseen.label}", captions.UNSEEN
    elif alert := kinds.get("alert"):
        text, colour = f"ALERT ({alert.rule}): {alert.label}", captions.ALERT
    else:
        text, colour = kinds["activity"].label if kinds else "safe", captions.PLAIN
    if region:
        left, top, right, bottom = region.box((pixels.shape[0], pixels.shape[1]))
        pixels = pixels.copy()
        cv2.rectangle(pixels, (left, top), (right - 1, bottom - 1), (255, 255, 255), 2)
    return captions.caption(pixels, text, colour)
