"""Raw pixel arrays, as cameras and other libraries hand them over."""

import cv2
import numpy as np

from cabwatch.errors import InputError
from cabwatch.media.resizing import Pixels

# For each format, OpenCV's conversion by the array's number of channels.
_GREY: dict[int, int | None] = {1: cv2.COLOR_GRAY2RGB}
_FORMATS: dict[str, dict[int, int | None]] = {
    "rgb": {3: None, 4: cv2.COLOR_RGBA2RGB, **_GREY},
    "bgr": {3: cv2.COLOR_BGR2RGB},
    "bgrx": {4: cv2.COLOR_BGRA2RGB},
    "grey": _GREY,
    "yuv420": {1: cv2.COLOR_YUV2RGB_I420},
    "nv12": {1: cv2.COLOR_YUV2RGB_NV12},
    "nv21": {1: cv2.COLOR_YUV2RGB_NV21},
}
_ALIASES = {"gray": "grey", "bgra": "bgrx", "rgba": "rgb", "i420": "yuv420", "yuv420p": "yuv420"}
_PLANAR = {"yuv420", "nv12", "nv21"}


def to_rgb(pixels: np.ndarray, pixel_format: str = "rgb") -> Pixels:
    """Convert to 8-bit RGB. YUV 4:2:0 comes as one (height * 3 / 2, width) array."""
    name = _ALIASES.get(pixel_format.lower(), pixel_format.lower())
    if name not in _FORMATS:
        raise InputError(f"Unknown pixel format {pixel_format!r}. Use {', '.join(_FORMATS)}.")
    channels = {2: 1, 3: pixels.shape[-1] if pixels.ndim else 0}.get(pixels.ndim, 0)
    if (
        channels not in _FORMATS[name]
        or not pixels.size
        or (name in _PLANAR and (pixels.shape[0] % 3 or pixels.shape[1] % 2))
    ):
        layout = "(height * 3 / 2, width)" if name in _PLANAR else "(height, width, channels)"
        raise InputError(
            f"An array of shape {pixels.shape} is not a {name} frame. Pass {layout}, "
            "and the pixel format that matches it."
        )
    if pixels.dtype == np.uint16:
        pixels = _from_16_bits(pixels)
    elif pixels.dtype != np.uint8:
        raise InputError(f"The pixels are {pixels.dtype}. Convert them to uint8, from 0 to 255.")
    conversion = _FORMATS[name][channels]
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def _from_16_bits(pixels: np.ndarray) -> Pixels:
    return (pixels >> 8).astype(np.uint8)
