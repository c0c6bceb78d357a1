"""A skeleton as the picture that the generator is conditioned on."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from cabwatch.media.resizing import Pixels, Size
from cabwatch.perception.pose import WHOLE_BODY
from cabwatch.perception.scene import BONES, VISIBLE, Skeleton

# Numbers are those of COCO-WholeBody. OpenPose's body also has a neck, which is put after them.
_NECK = len(WHOLE_BODY)
_JOINTS = (0, _NECK, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3)
_FROM_THE_NECK = ((6, 8, 10), (5, 7, 9), (12, 14, 16), (11, 13, 15), (0, 2, 4))
_LIMBS = [limb for chain in _FROM_THE_NECK for limb in pairwise((_NECK, *chain))] + [(0, 1), (1, 3)]
_FACE, _WRISTS, _HAND = range(23, 91), (91, 112), 21
_FINGERS = [
    bone for first in range(1, _HAND, 4) for bone in pairwise((0, *range(first, first + 4)))
]
_SHIFT = 4
"""OpenCV takes places in sixteenths of a pixel."""


def pose_map(skeleton: Skeleton, size: Size) -> Pixels:
    return (_whole_body if WHOLE_BODY[0] in skeleton else _upper_body)(skeleton, size)


def _upper_body(skeleton: Skeleton, size: Size) -> Pixels:
    """Each bone in its own colour on black, and the fainter the less sure."""
    pixels, thickness = np.zeros((*size, 3), np.uint8), max(2, size[0] // 50)
    for bone, colour in zip(BONES, _colours(np.arange(len(BONES)) * 67 % 180), strict=True):
        ends = np.array([skeleton[name] for name in bone])
        first, last = _places(ends, size)
        shade = (colour * (0.3 + 0.7 * ends[:, 2].min())).tolist()
        cv2.line(pixels, first, last, shade, thickness, cv2.LINE_AA, shift=_SHIFT)
    return pixels


def _whole_body(skeleton: Skeleton, size: Size) -> Pixels:
    """DWPose's map: coloured limbs and joints, each bone of both hands, and the face's dots."""
    points = np.array([skeleton[name] for name in WHOLE_BODY])
    points = np.vstack([points, [*points[5:7, :2].mean(axis=0), points[5:7, 2].min()]])
    pixels, unit = np.zeros((*size, 3), np.uint8), max(1, round(size[0] / 256))
    places, visible = _places(points, size), points[:, 2] > VISIBLE

    def lines(bones: list[tuple[int, int]], shade: float, width: int) -> None:
        for (a, b), colour in zip(bones, shade * _wheel(len(bones)), strict=True):
            if visible[a] and visible[b]:
                cv2.line(pixels, places[a], places[b], colour.tolist(), width, cv2.LINE_AA, _SHIFT)

    def dots(numbers: Iterable[int], colours: Iterable[Iterable[int]], radius: int) -> None:
        for number, colour in zip(numbers, colours, strict=True):
            if visible[number]:
                shade = [*map(int, colour)]
                cv2.circle(pixels, places[number], radius << _SHIFT, shade, -1, cv2.LINE_AA, _SHIFT)

    lines(_LIMBS, 0.6, 4 * unit)
    dots(_JOINTS, _wheel(len(_JOINTS)), 2 * unit)
    for wrist in _WRISTS:
        lines([(wrist + a, wrist + b) for a, b in _FINGERS], 1, unit)
        dots(range(wrist, wrist + _HAND), [(0, 0, 255)] * _HAND, unit)
    dots(_FACE, [(255, 255, 255)] * len(_FACE), unit)
    return pixels


def _places(points: np.ndarray, size: Size) -> list[list[int]]:
    places = (2**_SHIFT * points[:, :2] * size[::-1]).clip(-(2**20), 2**20)
    return list(places.astype(int).tolist())


def _wheel(count: int) -> np.ndarray:
    return _colours(np.arange(count) * 180 // count)


def _colours(hues: np.ndarray) -> np.ndarray:
    bright = np.stack([hues, *np.full((2, len(hues)), 255)], axis=1)
    return np.asarray(cv2.cvtColor(bright[None].astype(np.uint8), cv2.COLOR_HSV2RGB)[0])
