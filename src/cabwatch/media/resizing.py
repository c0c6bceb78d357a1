"""The one resize, for training and inference alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
"""Height and width."""

# Frames are small, so OpenCV's own threads cost more than they save, and would ignore `--threads`.
cv2.setNumThreads(1)


def resize(pixels: np.ndarray, size: Size) -> Pixels:
    """Scale the whole frame to `size`. Nothing is cropped, so the aspect ratio may change.

    Halving by area until a bilinear step can finish avoids aliasing, at a fraction of the cost
    of a general area filter, and gives nearly the pixels of a JPEG's scaled decoding.
    """
    height, width = size
    while pixels.shape[:2] != size:
        rows, columns = pixels.shape[:2]
        step = (max(width, columns // 2), max(height, rows // 2))
        pixels = cv2.resize(pixels, step, interpolation=cv2.INTER_LINEAR)
    return pixels


def shrink(pixels: Pixels, width: int) -> Pixels:
    """Make a frame no wider than `width`, keeping its shape."""
    rows, columns = pixels.shape[:2]
    if columns <= width:
        return pixels
    return resize(pixels, (max(1, round(rows * width / columns)), width))
