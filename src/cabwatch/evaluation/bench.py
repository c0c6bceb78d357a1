"""Where a model's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import numpy as np

from cabwatch.errors import InputError
from cabwatch.media import images
from cabwatch.media.resizing import Pixels, resize
from cabwatch.signals.loading import ModelLike, load
from cabwatch.signals.model import Model
from cabwatch.storage import PathLike, find_files

_WARM_UP = 5


@dataclass(frozen=True)
class Latency:
    """In milliseconds."""

    mean: float
    median: float
    p99: float


@dataclass(frozen=True)
class Timings:
    frames: int
    threads: int
    frames_per_second: float
    stages: dict[str, Latency]
    """`decode`, `scene` for `kid3`, `resize`, `network`, `interpret` and their `total`."""


def bench(model: ModelLike, source: PathLike, frames: int = 300) -> Timings:
    """Time each stage on an image, a video or a folder of either. Images are read beforehand."""
    if frames < 1:
        raise InputError("The number of frames must be 1 or more.")
    model = load(model, threads=1)
    decoded = islice(_decoded(model, Path(source), frames), _WARM_UP + frames)
    seconds = defaultdict(list)
    while True:
        marks = [perf_counter()]
        if (pixels := next(decoded, None)) is None:
            break
        marks.append(perf_counter())
        if auxiliary := model.auxiliary(pixels):
            marks.append(perf_counter())
        crops = model.crop_driver(pixels) if model.follows_driver else None
        shown = crops.pixels if crops else [resize(pixels, model.settings.size)]
        marks.append(perf_counter())
        outputs = [model.graph(one[None], **auxiliary) for one in shown]
        marks.append(perf_counter())
        if crops:
            model.combine(pixels, outputs, crops.driver)
        else:
            model.postprocess(shown, *outputs)
        marks.append(perf_counter())
        stages = ("decode", *["scene"] * bool(auxiliary), "resize", "network", "interpret", "total")
        for stage, spent in zip(stages, (*np.diff(marks), marks[-1] - marks[0]), strict=True):
            seconds[stage].append(spent)
    latencies = {stage: _latency(spent[_WARM_UP:]) for stage, spent in seconds.items()}
    return Timings(frames, model.threads, 1000 / latencies["total"].mean, latencies)


def _decoded(model: Model, source: Path, frames: int) -> Iterator[Pixels]:
    """Decoded frames without end: a short source is repeated."""
    files = find_files(source, images.SUFFIXES) if source.is_dir() else [source]
    if files and files[0].suffix.lower() in images.SUFFIXES:
        chosen = files[:: max(1, len(files) // frames)][:frames]
        for file in chosen:  # So that an error names its file.
            images.read_image(file, model.size)
        for encoded in cycle([file.read_bytes() for file in chosen]):
            yield images.read_image(encoded, model.size)

    from cabwatch.media import cards
    from cabwatch.media.video import Video

    if not (videos := files or find_files(source, cards.SUFFIXES)):
        raise InputError(f"{source} holds no images or videos.")
    for path in cycle(videos):
        with Video.open(path) as video:
            for picture in video.pictures(threads=model.threads):
                yield picture.rgb(max(np.divide(model.size, picture.size)))


def _latency(seconds: list[float]) -> Latency:
    times = 1000 * np.array(seconds)
    return Latency(float(times.mean()), float(np.median(times)), float(np.quantile(times, 0.99)))
