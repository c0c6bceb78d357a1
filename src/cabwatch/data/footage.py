"""Unlabelled footage, as still frames spread over it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from cabwatch.data.dataset import Dataset, Frame
from cabwatch.errors import InputError, Problem
from cabwatch.media import cards, images
from cabwatch.media.drives import Segment, sample_digest
from cabwatch.media.resizing import Pixels, shrink
from cabwatch.media.video import DecodedFrame, UnreadableVideo, Video
from cabwatch.media.view import WHOLE_VIEW, Region, RegionLike
from cabwatch.progress import log, progress
from cabwatch.storage import atomic_write, find_files

UNLABELLED = ""
_WIDTH = 960
# Frames further apart than this many seconds are quicker to seek than to decode up to.
_SEEK = 5.0


@dataclass(frozen=True)
class FrameExtractor:
    """Takes frames from videos and images, and writes them below `folder`."""

    folder: Path
    region: RegionLike | None = None
    stream: int | None = None
    threads: int = 1

    def keep(self, video: Path, picture: DecodedFrame) -> Path:
        pixels = picture.crop(self._fractions(picture.size), (0, _WIDTH))
        return self._write(video, f"{video.stem}_{picture.t:09.2f}s", pixels)

    def image(self, path: Path) -> Path:
        if self.region is None:
            return path
        pixels = images.read_image(path)
        region = self._fractions((pixels.shape[0], pixels.shape[1]))
        return self._write(path, path.stem, shrink(region.crop(pixels), _WIDTH))

    def pictures(self, path: Path, start: float, end: float, rate: float) -> Iterator[DecodedFrame]:
        with Video.open(path, self.stream) as video:  # Once: a long file's index is slow to read.
            if video.is_raw:
                log.warning(
                    f"{path}: it has no timestamps, so {video.frame_rate:g} frames a second is "
                    "assumed. If that is wrong, run: ffmpeg -r RATE -i FILE -c copy FILE.mp4"
                )
            if video.can_seek and 1 / rate > _SEEK and end < math.inf:
                for t in np.arange(start, end, 1 / rate).tolist():
                    yield from islice(video.pictures(None, self.threads, t), 1)
            else:
                yield from takewhile(lambda p: p.t < end, video.pictures(rate, self.threads, start))

    def _fractions(self, size: tuple[int, int]) -> Region:
        return Region.of(self.region or WHOLE_VIEW).fractions(size)

    def _write(self, source: Path, name: str, pixels: Pixels) -> Path:
        # Cards reuse names, so each file's frames have a folder, named by its content.
        path = self.folder / sample_digest(source).hex()[:16] / f"{name[-200:]}.jpg"
        with atomic_write(path) as draft:  # Another process of the same job may be reading it.
            draft.write_bytes(images.encode_jpeg(pixels, 92))
        return path


@dataclass(frozen=True)
class Footage(Dataset):
    times: Mapping[Path, tuple[Segment, float]] = field(default_factory=dict)
    """For each frame of a video: that video, and the seconds into it."""
    is_thinned: bool = False


def read_footage(
    paths: Sequence[Path],
    extractor: FrameExtractor,
    rate: float,
    most: int,
    include: Sequence[str] = (),
    reserve: float = 0.0,
) -> Footage:
    """`rate` frames a second of the videos, and every image, thinned to about `most` in all.

    The longest drives are thinned first, so a short recording among them keeps all its frames.
    If anything must be thinned, the share `reserve` of `most` is left unused.
    """
    if not (0 < rate < math.inf and most > 0):
        raise InputError("The rate and the number of frames must be above 0.")
    stills, videos = _find(paths, include)
    drives = [drive.watched for drive in cards.find_drives(videos, (), extractor.stream)]
    offered = [len(stills), *(rate * sum(s.duration or 0 for s in own) for own in drives)]
    is_thinned = sum(offered) > most
    cap = _cap(offered, most * (1 - reserve * bool(drives))) if is_thinned else math.inf
    chosen = np.linspace(0, len(stills) - 1, math.ceil(min(len(stills), cap))).round().astype(int)

    files, times, problems = [], {}, []
    with progress("Taking frames", sum(min(cap, own) for own in offered)) as advance:
        for path in (stills[index] for index in chosen):
            try:
                files.append(extractor.image(path))
            except images.UnreadableImage as error:
                problems.append(Problem(str(path), None, f"{error.cause}. Left out."))
            advance(1)
        # Carried from file to file, since a long card may give fewer frames than it has files.
        phase = 0.0
        for segments, own in zip(drives, offered[1:], strict=True):
            interval = max(1, own / cap) / rate
            for segment in segments:
                start, end = phase * interval * (interval > _SEEK), segment.duration or math.inf
                try:
                    pictures = extractor.pictures(segment.path, start, end, 1 / interval)
                    for picture in islice(pictures, most):
                        times[extractor.keep(segment.path, picture)] = segment, picture.t
                        advance(1)
                except UnreadableVideo as error:
                    problems.append(Problem(str(segment.path), None, error.cause))
                if interval > _SEEK and segment.duration:
                    phase = (start - end) / interval % 1
    frames = tuple(Frame(file, UNLABELLED) for file in dict.fromkeys([*files, *times]))
    return Footage(paths[0], frames, tuple(problems), times=times, is_thinned=is_thinned)


def _cap(offered: Sequence[float], most: float) -> float:
    """The most that each source may give, for all together to give `most`."""
    for done, own in enumerate(sorted(offered)):
        if own > (cap := most / (len(offered) - done)):
            return cap
        most -= own
    return math.inf


def _find(paths: Sequence[Path], include: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The images and the videos."""
    if not paths:
        raise InputError("No footage was given.")
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        found = find_files(path, images.SUFFIXES | cards.SUFFIXES) if path.is_dir() else [path]
        if not (found := cards.included(found, path, include) if path.is_dir() else found):
            raise InputError(f"{path} holds no videos or images{' that match' * bool(include)}.")
        files += found
    is_image = {file: file.suffix.lower() in images.SUFFIXES for file in files}
    return [f for f in is_image if is_image[f]], [f for f in is_image if not is_image[f]]
