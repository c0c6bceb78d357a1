"""Writing video: pictures only, so no sound, location or other metadata is carried over."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av

from cabwatch.media.resizing import Pixels

_TICK = Fraction(1, 90_000)


class VideoWriter:
    """H.264 that any browser plays. The first frame sets the size, and later ones are scaled."""

    def __init__(self, path: Path, frame_rate: float = 30, threads: int = 1) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(str(path.absolute()), "w")
        self._track = self._container.add_stream(
            "libx264",
            Fraction(frame_rate).limit_denominator(1001),
            {"preset": "veryfast", "crf": "21"},
        )
        self._track.cctx.time_base = self._track.time_base = _TICK
        self._track.cctx.thread_count = threads
        self._last = -1

    def write(self, pixels: Pixels, t: float) -> None:
        if self._last < 0:
            self._track.cctx.height, self._track.cctx.width = (
                max(2, n // 2 * 2) for n in pixels.shape[:2]
            )
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.time_base = _TICK
        frame.pts = self._last = max(self._last + 1, round(t / _TICK))
        self._container.mux(self._track.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._container:
            if self._last >= 0:
                self._container.mux(self._track.encode(None))
