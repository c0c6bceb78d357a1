"""Saving the part of each frame that a model is shown."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cabwatch.data.dataset import Frame
from cabwatch.data.footage import FrameExtractor
from cabwatch.media.images import encode_jpeg
from cabwatch.media.resizing import Pixels, Size
from cabwatch.media.view import Region
from cabwatch.progress import track
from cabwatch.signals.crops import cut
from cabwatch.signals.model import Model
from cabwatch.signals.person_map import driver_region
from cabwatch.storage import atomic_write


def as_shown(model: Model, frames: Sequence[Frame], folder: Path) -> list[tuple[Frame, ...]]:
    """The frames once for each of the model's crops, the widest last."""
    if not (model.crops or model.follows_driver):
        return [tuple(frames)]
    by_frame = []
    for frame in track(frames, "Finding the driver", len(frames)):
        pixels = model.prepare(frame.path)
        if model.follows_driver:
            crops = model.crop_driver(pixels).pixels
            crops *= len(model.driver_crops) // len(crops)  # With no face, they are one.
            paths = [_save(crop, folder) for crop in crops]
        else:
            region = driver_region(model.classify(pixels)[1])
            paths = [FrameExtractor(folder, region).image(frame.path)]
        by_frame.append([replace(frame, path=path) for path in paths])
    return list(zip(*by_frame, strict=True))


def cropped(model: Model, frame: Frame, region: Region | None, size: Size, folder: Path) -> Frame:
    """For a model that follows the driver. With no `region`, the driver is looked for."""
    pixels = model.prepare(frame.path)
    crop = cut(pixels, region or model.crop_driver(pixels).regions[-1], size)
    return replace(frame, path=_save(crop, folder))


def _save(crop: Pixels, folder: Path) -> Path:
    with atomic_write(path := folder / f"{hashlib.sha256(crop).hexdigest()}.jpg") as draft:
        draft.write_bytes(encode_jpeg(crop, 95))
    return path
