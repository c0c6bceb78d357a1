"""Footage in, events out."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cabwatch.api.loading import as_recognizer
from cabwatch.api.waiting import DISTILL, announce
from cabwatch.data.speed import SpeedLog, find_speed_log
from cabwatch.errors import InputError, Problem
from cabwatch.media.cards import Drive, Segment, find_drives
from cabwatch.media.live import Camera, connect, is_url, is_webcam, redact
from cabwatch.media.resizing import Pixels
from cabwatch.media.video import Picture, UnreadableVideo, Video
from cabwatch.media.view import Region, RegionLike
from cabwatch.monitor.events import Event
from cabwatch.monitor.monitor import Monitor
from cabwatch.monitor.settings import AlertSettings, SettingsLike
from cabwatch.progress import log, progress
from cabwatch.runtime.graph import thread_count
from cabwatch.runtime.manifest import RATE, ZERO_SHOT
from cabwatch.runtime.model import Model
from cabwatch.runtime.recognizer import Recognizer
from cabwatch.storage import PathLike

Source = Drive | str
"""Files that follow one another, or a URL or webcam."""

_CUT_OFF = 1.0


@dataclass(frozen=True)
class WatchSettings:
    alerts: SettingsLike = None
    rate: float | None = None
    """Frames analysed a second. By default the model's own: 5, or 2 for zero-shot."""
    region: RegionLike | None = None
    mirror: bool = False
    stream: int | None = None
    """Which video track, counting from 0."""
    include: Sequence[str] = ()
    """Patterns for the files to take from a folder, such as `*_I.mp4`."""
    duration: float | None = None
    """Stop after this many seconds of each source."""
    threads: int | None = None
    """For decoding. By default, as many as the model has."""

    def __post_init__(self) -> None:
        if not all(given is None or 0 < given < math.inf for given in (self.rate, self.duration)):
            raise InputError("The rate and the duration must be numbers above 0.")
        if isinstance(self.include, str):
            object.__setattr__(self, "include", (self.include,))


@dataclass(frozen=True, slots=True)
class Moment:
    """What came of one analysed frame, or of a wait for one."""

    t: float
    events: list[Event]
    pixels: Pixels | None = None


def watch(
    source: PathLike | int, model: Recognizer | PathLike = ZERO_SHOT, **settings: object
) -> Iterator[Event]:
    """Yield the events of a video, a folder of videos, a URL or a webcam.

    `settings` are those of `WatchSettings`. Footage gives each event once, when it has ended.
    A live source also gives `ongoing` ones, as `Monitor` does. A file that cannot be read is
    logged as a warning; if nothing can be, `InputError` is raised.
    """
    chosen = WatchSettings(**settings)  # type: ignore[arg-type]
    paths, cameras = files_and_cameras([source])
    sources: list[Source] = [*find_drives(paths, chosen.include, chosen.stream), *cameras]
    recognizer, frames = as_recognizer(model, chosen.threads, chosen.alerts), 0
    problems: list[Problem] = []
    announce_wait(sources, recognizer, chosen)
    for found in sources:
        watcher = Watcher(found, recognizer, chosen)
        for moment in watcher:
            yield from (event for event in moment.events if watcher.live or not event.ongoing)
        frames += watcher.frames
        problems += (*watcher.problems, *watcher.warnings)
    if problems and not frames:
        raise InputError("\n".join(map(str, problems)))
    for problem in problems:
        log.warning("%s", problem)


def files_and_cameras(sources: Sequence[PathLike | int]) -> tuple[list[Path], list[str]]:
    names = list(dict.fromkeys(map(str, sources)))
    cameras = [name for name in names if is_url(name) or is_webcam(name)]
    return [Path(name) for name in names if name not in cameras], cameras


def announce_wait(sources: Sequence[Source], model: Recognizer, settings: WatchSettings) -> None:
    if isinstance(model, Model):
        limit, rate = settings.duration or math.inf, settings.rate or model.manifest.rate
        seconds = sum(min(one.duration, limit) for one in sources if isinstance(one, Drive))
        announce(model, seconds * rate, f"A --rate below {rate:g} shortens that, and {DISTILL}")


@dataclass
class Watcher:
    """Iterates over the moments of one source. What cannot be read is noted in `problems`."""

    source: Source
    model: Recognizer
    settings: WatchSettings
    least_width: int = 320
    """Of the frames that it gives, for pictures."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    """Damage in files that were watched all the same."""
    live: bool = False
    frames: int = 0
    end: float = 0.0
    stopping: Callable[[], bool] = bool
    """Asked before each frame."""

    def __post_init__(self) -> None:
        settings, alerts = self.settings, AlertSettings.of(self.settings.alerts)
        own_rate = self.model.manifest.rate if isinstance(self.model, Model) else RATE
        self.rate = settings.rate or own_rate
        self.alerts = replace(alerts, max_gap=max(alerts.max_gap, 2.5 / self.rate))
        self.region = None if settings.region is None else Region.of(settings.region)
        inherited = self.model.threads if isinstance(self.model, Model) else None
        self.threads = thread_count(settings.threads or inherited)
        self._monitor = Monitor(self.model, self.alerts, mirror=settings.mirror)
        self._monitor.wait(0.0)
        self._last = -1.0
        self._limit = settings.duration or math.inf

    def __iter__(self) -> Iterator[Moment]:
        if isinstance(self.source, Drive):
            yield from self._drive(self.source)
        else:
            yield from self._stream(self.source)
        self.end = max(self._last, min(self.end, self._limit))
        yield Moment(self.end, self._located(self._monitor.close(self.end)))

    def _drive(self, drive: Drive) -> Iterator[Moment]:
        with progress(f"Watching {drive.segments[0].path.name}", drive.duration) as advance:
            for segment in drive.segments:
                if self.stopping() or segment.start >= self._limit:
                    return
                stated_end = segment.start + (segment.duration or 0)
                try:
                    with Video.open(segment.path, self.settings.stream) as video:
                        for moment in self._footage(video, segment.start, self._speed(segment)):
                            advance(moment.t - self.end)
                            self.end = moment.t
                            yield moment
                except UnreadableVideo as error:
                    self._note(segment.path, error.cause)
                    self.end = max(self.end, stated_end)
                    continue
                self.end = max(self.end, segment.start + video.end)
                if self.stopping() or self.end >= self._limit:
                    return
                if (missing := stated_end - self.end) > _CUT_OFF:
                    video.damage = f"it is cut off, and its last {missing:.0f} s are missing"
                    self.end = stated_end
                if video.damage:
                    self.warnings.append(Problem(str(segment.path), None, f"{video.damage}."))

    def _footage(self, video: Video, start: float, speed: SpeedLog | None) -> Iterator[Moment]:
        for picture in video.pictures(self.rate, self.threads):
            if self.stopping() or start + picture.t > self._limit:
                return
            if start + picture.t > self._last:  # Segments may overlap.
                yield self._see(picture, start + picture.t, speed.at(picture.t) if speed else None)

    def _stream(self, source: str) -> Iterator[Moment]:
        try:
            video = connect(source, self.settings.stream)
            if video.duration and is_url(source):  # A file on a server has an end.
                with video:
                    yield from self._footage(video, 0.0, None)
                self.end = video.end
            else:
                self.live = True
                with Camera(source, video, self.settings.stream) as camera:
                    yield from self._camera(camera)
        except UnreadableVideo as error:
            self._note(redact(source), error.cause)

    def _camera(self, camera: Camera) -> Iterator[Moment]:
        interval, due, opened = 1 / self.rate, time.monotonic(), time.monotonic()
        while not self.stopping() and time.monotonic() - opened < self._limit:
            time.sleep(min(0.25, max(0.0, due - time.monotonic())))
            if time.monotonic() < due:
                continue
            picture = camera.take(timeout=0.1)
            self.end = max(self.end, camera.now)
            if picture is None:
                yield Moment(self.end, self._located(self._monitor.wait(self.end)))
            else:
                due = max(due + interval, time.monotonic() + interval / 2)
                yield self._see(picture, max(picture.t, self._last), None)

    def _see(self, picture: Picture, t: float, speed_kmh: float | None) -> Moment:
        size, wanted = picture.size, self.model.size
        try:
            region = self.region.fractions(size) if self.region else Region(0, 0, 1, 1)
        except InputError as error:
            raise UnreadableVideo("", str(error)) from error
        # A size that changes midway keeps the same part of the view.
        self.region = self.region and region
        scale = max(wanted[0] / (region.height * size[0]), wanted[1] / (region.width * size[1]))
        pixels = region.crop(picture.rgb(max(scale, self.least_width / (region.width * size[1]))))
        events = self._monitor.update(pixels, t, speed_kmh=speed_kmh)
        self._last, self.frames = t, self.frames + 1
        return Moment(t, self._located(events), pixels)

    def _located(self, events: list[Event]) -> list[Event]:
        if not isinstance(self.source, Drive):
            return [replace(event, file=redact(self.source)) for event in events]
        places = [self.source.at(event.start) for event in events]
        return [
            replace(event, file=place.path.name, offset=round(event.start - place.start, 3))
            for event, place in zip(events, places, strict=True)
        ]

    def _speed(self, segment: Segment) -> SpeedLog | None:
        try:
            return find_speed_log(segment.path, segment.duration, segment.clock)
        except InputError as error:
            self._note(segment.path, f"watched without its speed log. {error}")
            return None

    def _note(self, file: object, message: str) -> None:
        self.problems.append(Problem(str(file), None, message))
