"""Decoded frames as standard-range RGB, whatever their colour tags say."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter

from cabwatch.media.resizing import Pixels, resize

# Matrix coefficients, by their numbers in ITU-T H.273.
_UNSPECIFIED, _YCGCO, _BT2020, _BT2020_CONSTANT = 2, 8, 9, 10
_CONVERTIBLE = {0, 1, 2, 4, 5, 6, 7, 9}
_FROM_YCGCO = np.array([[1, -1, 1, 0], [1, 1, 0, -128], [1, -1, -1, 256]], np.float32)
_FROM_BT2020 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_PLANAR = {f"yuv{j}{chroma}p": f"yuv{j}444p" for j in ("", "j") for chroma in (420, 422, 444)}
_MUCH_LARGER = 3
_WHITE_NITS, _KNEE = 203, 0.75


def frame_to_rgb(
    frame: av.VideoFrame, converter: VideoReformatter, size: tuple[int, int]
) -> Pixels:
    """`size` is the width and the height."""

    def convert(source: av.VideoFrame, layout: str) -> np.ndarray:
        return converter.reformat(
            source, *size, layout, interpolation="AREA", threads=1
        ).to_ndarray()

    if (tag := frame.colorspace) not in _CONVERTIBLE:  # FFmpeg refuses these, so take the nearest.
        frame.colorspace = _BT2020 if tag == _BT2020_CONSTANT else _UNSPECIFIED
    try:
        if tag == _YCGCO:
            return np.asarray(
                cv2.transform(np.dstack(list(convert(frame, "yuv444p"))), _FROM_YCGCO)
            )
        if frame.color_trc in {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}:
            signal = convert(frame, "rgb48le") / np.float32(65535)
            return _tone_map(_pq(signal) if frame.color_trc == ColorTrc.SMPTE2084 else _hlg(signal))
        if frame.format.name in _PLANAR and frame.width >= _MUCH_LARGER * size[0]:
            return convert(_shrunk(frame, size), "rgb24")
        return convert(frame, "rgb24")
    finally:
        frame.colorspace = tag


def _shrunk(frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
    """OpenCV halves each plane several times as fast as FFmpeg averages it."""
    planes = [
        resize(np.frombuffer(one, np.uint8).reshape(one.height, -1)[:, : one.width], size[::-1])
        for one in frame.planes
    ]
    small = av.VideoFrame.from_ndarray(np.stack(planes), _PLANAR[frame.format.name])
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    return small


def _pq(signal: np.ndarray) -> np.ndarray:
    """Light in nits (ITU-R BT.2100, table 4)."""
    power = signal ** (1 / 78.84375)
    return 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** 6.277395


def _hlg(signal: np.ndarray) -> np.ndarray:
    """Light in nits on a display of 1,000 (ITU-R BT.2100, table 5)."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2


def _tone_map(nits: np.ndarray) -> Pixels:
    """FFmpeg's own tone mapping takes seconds to set up for each video."""
    light, room = cv2.transform(nits / _WHITE_NITS, _FROM_BT2020).clip(0), 1 - _KNEE
    light = np.where(light < _KNEE, light, _KNEE + room * np.tanh((light - _KNEE) / room))
    return (255 * light ** (1 / 2.4)).round().astype(np.uint8)
