"""Ways in which a real camera is worse than a data set's."""

from collections.abc import Callable

import cv2
import numpy as np

from cabwatch.media.images import encode_jpeg, read_image

Corruption = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def blur(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A Gaussian with a sigma of 2 pixels in 640."""
    return cv2.GaussianBlur(pixels, (0, 0), pixels.shape[1] / 320)


def jpeg(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Quality 20."""
    return read_image(encode_jpeg(pixels, 20))


def low_light(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Values at 30%, and sensor noise with a sigma of 3."""
    return (0.3 * pixels + random.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)


def grey(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return read_image(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def occlusion(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A black box over a tenth of the frame, anywhere."""
    extent = np.array(pixels.shape[:2])
    height, width = box = (extent * 0.1**0.5).astype(int)
    top, left = random.integers(extent - box)
    covered = pixels.copy()
    covered[top : top + height, left : left + width] = 0
    return covered


def shift(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The picture moved by a tenth of its size in any direction, with black where it was."""
    angle, (rows, columns) = random.uniform(0, 2 * np.pi), pixels.shape[:2]
    move = np.array([[1, 0, 0.1 * columns * np.cos(angle)], [0, 1, 0.1 * rows * np.sin(angle)]])
    return cv2.warpAffine(pixels, move, (columns, rows))


CORRUPTIONS: dict[str, Corruption] = {
    corrupt.__name__: corrupt for corrupt in (blur, jpeg, low_light, grey, occlusion, shift)
}
